//! Reads the text of a study.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use pqshake_catalogue::{choose, fold};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Command, InputError, KEYS, Key, Layer, Origin, Section, Step, Study, Value};

impl Study {
    pub fn parse(text: &str, file: &Path) -> Result<Self, InputError> {
        let reader =
            Reader { file: file.into(), line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect() };
        let table = DeTable::parse(text).map_err(|error| {
            let advice =
                "This is not valid TOML; names and values with units need straight quotes, as in rtt = \"100ms\".";
            reader.origin(error.span().unwrap_or_default()).error(format!("{}. {advice}", error.message().trim_end()))
        })?;
        if table.get_ref().is_empty() {
            let advice = "the study is empty; `pqshake list studies ladder` prints one to start from";
            return Err(reader.origin(0..0).error(advice));
        }
        reader.study(table.get_ref())
    }
}

struct Reader {
    file: Rc<Path>,
    line_ends: Vec<usize>,
}

/// The entries of a table that give the study its structure.
type Structure<'a> = Vec<(&'static str, &'a Spanned<DeValue<'a>>)>;

impl Reader {
    fn study(&self, table: &DeTable) -> Result<Study, InputError> {
        let (settings, structure) =
            self.split(table, &["title", "cell", "step", "networks", "full"], "at the top", |_| true)?;
        let mut study = Study { settings, ..Study::default() };
        let mut cells = Vec::new();
        for (name, value) in structure {
            match name {
                "title" => study.title = Some(self.text(value)?),
                "cell" => cells = self.cells(value)?,
                "step" => study.steps = self.steps(value)?,
                "full" => {
                    study.full =
                        Some(self.full(value, |section| ![Section::Passphrase, Section::Output].contains(&section))?)
                }
                _ => study.networks = self.networks(value)?,
            }
        }
        if study.steps.is_empty() {
            study.steps.push(Step::default());
        }
        for step in study.steps.iter_mut().filter(|step| step.cells.is_empty() && step.command.has_cells()) {
            step.cells.clone_from(&cells);
        }
        if study.steps.iter().all(|step| step.command != Command::Load) {
            for layer in study.full.iter().chain([&study.settings]).chain(&cells) {
                let keys = KEYS.iter().filter(|key| key.section.is_only_for_load()).map(|key| key.name);
                layer.refuse(keys, "is for a step with command = \"load\", or for `pqshake load`")?;
            }
        }
        Ok(study)
    }

    fn steps(&self, value: &Spanned<DeValue>) -> Result<Vec<Step>, InputError> {
        let mut names = std::collections::HashSet::new();
        let mut steps = Vec::new();
        for (table, origin) in self.tables(value, "step")? {
            let step = self.step(table, &origin, steps.len() + 1)?;
            if !names.insert(step.name.as_deref().map(fold)) {
                return Err(origin.error("an earlier step has the same name; rename one"));
            }
            steps.push(step);
        }
        Ok(steps)
    }

    fn step(&self, table: &DeTable, origin: &Origin, number: usize) -> Result<Step, InputError> {
        let allowed = |section| ![Section::Providers, Section::Passphrase, Section::Output].contains(&section);
        let (settings, structure) =
            self.split(table, &["name", "command", "policy", "cell", "full"], "in a step", allowed)?;
        let mut step = Step { name: Some(format!("step-{number}")), settings, ..Step::default() };
        for (name, value) in structure {
            let word = || Ok::<_, InputError>(Value { text: self.text(value)?, origin: self.origin(value.span()) });
            match name {
                "name" => step.name = Some(self.text(value)?),
                "command" => step.command = word()?.parse(Command::named)?,
                "policy" => step.policy = Some(word()?),
                "full" => step.full = Some(self.full(value, allowed)?),
                _ => step.cells = self.cells(value)?,
            }
        }
        let command = step.command;
        for layer in step.full.iter().chain([&step.settings]).chain(&step.cells) {
            let keys = KEYS.iter().filter(|key| !command.takes(key)).map(|key| key.name);
            layer.refuse(
                keys,
                &format!("is no setting of `{}`; remove it, or set the step's command", command.name()),
            )?;
        }
        match &step.policy {
            Some(policy) if command != Command::Advise => {
                Err(policy.origin.error("a policy is for a step with command = \"advise\""))
            }
            _ if !step.cells.is_empty() && !command.has_cells() => {
                Err(origin.error(format!("a step of `{}` has no cells; remove them", command.name())))
            }
            _ => Ok(step),
        }
    }

    fn full(&self, value: &Spanned<DeValue>, allowed: fn(Section) -> bool) -> Result<Layer, InputError> {
        let misshapen = || self.origin(value.span()).error("write full as a table, under [full] or [step.full]");
        Ok(self.split(value.get_ref().as_table().ok_or_else(misshapen)?, &[], "for --full", allowed)?.0)
    }

    fn cells(&self, value: &Spanned<DeValue>) -> Result<Vec<Layer>, InputError> {
        let cell = |(table, _)| Ok(self.split(table, &[], "in a cell", Section::is_axis)?.0);
        self.tables(value, "cell")?.into_iter().map(cell).collect()
    }

    fn networks(&self, value: &Spanned<DeValue>) -> Result<Vec<(Value, Layer)>, InputError> {
        let misshapen = |span| self.origin(span).error("write each network as a table, under [networks.NAME]");
        let mut networks = Vec::new();
        for (name, value) in value.get_ref().as_table().ok_or_else(|| misshapen(value.span()))? {
            let table = value.get_ref().as_table().ok_or_else(|| misshapen(name.span()))?;
            let (settings, _) = self.split(table, &[], "in a network", |section| section == Section::Path)?;
            networks.push((Value { text: name.get_ref().trim().into(), origin: self.origin(name.span()) }, settings));
        }
        Ok(networks)
    }

    /// Sorts a table's entries into settings and those named in `structural`.
    fn split<'a>(
        &self,
        table: &'a DeTable<'a>,
        structural: &[&'static str],
        place: &str,
        allowed: impl Fn(Section) -> bool,
    ) -> Result<(Layer, Structure<'a>), InputError> {
        let (mut settings, mut structure) = (Layer::default(), Structure::new());
        for (written, value) in table {
            let origin = self.origin(written.span());
            let known = KEYS
                .iter()
                .map(|key| (key.name, (key.name, Some(key))))
                .chain(structural.iter().map(|&name| (name, (name, None))));
            let (name, key) = choose("key", written.get_ref(), known)
                .map_err(|error| origin.error(error.see("pqshake run --help")))?;
            if settings.has(name) || structure.iter().any(|(earlier, _)| *earlier == name) {
                return Err(origin.error(format!("{name} is set twice; remove one")));
            }
            match key {
                None => structure.push((name, value)),
                Some(_) if name == "network" && value.get_ref().is_table() => {
                    return Err(origin.error("define networks under [networks.NAME], with an s"));
                }
                Some(key) if allowed(key.section) => self.set(&mut settings, key, value)?,
                Some(_) => {
                    return Err(origin.error(format!("{name} cannot be set {place}; move it above the first table")));
                }
            }
        }
        Ok((settings, structure))
    }

    fn set(&self, settings: &mut Layer, key: &'static Key, value: &Spanned<DeValue>) -> Result<(), InputError> {
        match value.get_ref().as_array() {
            Some(items) if items.is_empty() => settings.push(key, "", self.origin(value.span())),
            Some(items) => {
                items.iter().try_for_each(|item| settings.push(key, &self.text(item)?, self.origin(item.span())))
            }
            None => settings.push(key, &self.text(value)?, self.origin(value.span())),
        }
    }

    /// A value as it would be written after a flag.
    fn text(&self, value: &Spanned<DeValue>) -> Result<String, InputError> {
        match value.get_ref() {
            DeValue::String(text) => Ok(text.trim().into()),
            DeValue::Integer(number) => Ok(number.to_string()),
            DeValue::Float(number) => Ok(number.to_string()),
            DeValue::Boolean(switch) => Ok(switch.to_string()),
            other => Err(self
                .origin(value.span())
                .error(format!("expected text, a number, true or false, and found a TOML {}", other.type_str()))),
        }
    }

    fn tables<'a>(
        &self,
        value: &'a Spanned<DeValue<'a>>,
        name: &str,
    ) -> Result<Vec<(&'a DeTable<'a>, Origin)>, InputError> {
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
        let table = |item: &'a Spanned<DeValue<'a>>| {
            let origin = self.origin(item.span());
            let table = item
                .get_ref()
                .as_table()
                .ok_or_else(|| origin.error(format!("write each {name} as a table, under [[{name}]]")))?;
            Ok((table, origin))
        };
        items.iter().map(table).collect()
    }

    fn origin(&self, span: Range<usize>) -> Origin {
        Origin::Study { file: self.file.clone(), line: 1 + self.line_ends.partition_point(|&end| end < span.start) }
    }
}
