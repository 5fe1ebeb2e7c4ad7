//! Reads study files.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use pqshake_catalogue::{choose, fold};
use pqshake_tls::text_file;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{InputError, KEYS, Key, Layer, Origin, Section, Value};

/// Name and text.
pub const BUILT_IN_STUDIES: &[(&str, &str)] = &[("ladder", include_str!("../../studies/ladder.toml"))];

#[derive(Clone, Debug, Default)]
pub struct Study {
    pub title: Option<String>,
    /// The top-level keys, which steps and cells inherit.
    pub settings: Layer,
    pub networks: Vec<(Value, Layer)>,
    /// A study without `[[step]]` has one step with no name.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub name: Option<String>,
    pub settings: Layer,
    /// Its `[[cell]]` tables. If there are none, its own settings describe its cells.
    pub cells: Vec<Layer>,
}

impl Study {
    /// Opens a file, or else the built-in study of that name.
    pub fn open(name: &Path) -> Result<Self, InputError> {
        let is_bare_name = name.components().count() == 1 && name.extension().is_none();
        if is_bare_name && !name.is_file() {
            let built_in = choose("study", &name.to_string_lossy(), BUILT_IN_STUDIES.iter().copied());
            return Self::parse(
                built_in.map_err(|error| InputError(format!("{error} A study can also be a TOML file.")))?,
                name,
            );
        }
        Self::parse(&text_file::decode(&text_file::read(name).map_err(InputError::of)?), name)
    }

    pub fn ladder() -> Self {
        let (name, text) = BUILT_IN_STUDIES[0];
        Self::parse(text, Path::new(name)).expect("the built-in study is valid")
    }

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
            self.split(table, &["title", "cell", "step", "networks"], "at the top", |_| true)?;
        let mut study = Study { settings, ..Study::default() };
        let mut cells = Vec::new();
        for (name, value) in structure {
            match name {
                "title" => study.title = Some(self.text(value)?),
                "cell" => cells = self.cells(value)?,
                "step" => study.steps = self.steps(value)?,
                _ => study.networks = self.networks(value)?,
            }
        }
        if study.steps.is_empty() {
            study.steps.push(Step::default());
        }
        for step in study.steps.iter_mut().filter(|step| step.cells.is_empty()) {
            step.cells.clone_from(&cells);
        }
        Ok(study)
    }

    fn steps(&self, value: &Spanned<DeValue>) -> Result<Vec<Step>, InputError> {
        let mut names = std::collections::HashSet::new();
        let mut steps = Vec::new();
        for (table, origin) in self.tables(value, "step")? {
            let allowed = |section: Section| section.is_axis() || section == Section::Sampling;
            let (settings, structure) = self.split(table, &["name", "cell"], "in a step", allowed)?;
            let mut step = Step { name: Some(format!("step-{}", steps.len() + 1)), settings, cells: Vec::new() };
            for (name, value) in structure {
                match name {
                    "name" => step.name = Some(self.text(value)?),
                    _ => step.cells = self.cells(value)?,
                }
            }
            if !names.insert(step.name.as_deref().map(fold)) {
                return Err(origin.error("an earlier step has the same name; rename one"));
            }
            steps.push(step);
        }
        Ok(steps)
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
                Some(key) if key.section.is_only_for_load() => {
                    return Err(origin.error(format!("{name} is no key of a study; give it to `pqshake load`")));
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
