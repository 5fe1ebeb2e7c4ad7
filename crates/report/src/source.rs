//! Several stored runs side by side. Their samples are never pooled.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use pqshake_results::units::plural;
use pqshake_results::{Environment, Run};
use serde_json::{Value, json};

use crate::{Format, Output, Page, Summary, fields};

pub struct Source {
    pub folder: PathBuf,
    /// Its machine, with its folder if another run of the same kind is from such a machine too.
    pub label: String,
    /// The parts of that which tell it from the others.
    pub(crate) tag: String,
    pub run: Run,
    pub summary: Summary,
}

fn machine(environment: &Environment) -> [Option<String>; 3] {
    let cpu = environment.cpu.as_ref().map(|name| name.replace("(R)", "").replace("(TM)", ""));
    [cpu, Some(environment.arch.clone()), environment.cores.map(|cores| plural(cores as u64, "core"))]
}

impl Source {
    pub fn all(runs: Vec<(PathBuf, Run)>) -> Vec<Self> {
        let source = |(folder, run): (_, Run)| Self {
            label: String::new(),
            tag: String::new(),
            summary: Summary::of(&run),
            folder,
            run,
        };
        let mut sources: Vec<_> = runs.into_iter().map(source).collect();
        let kinds: Vec<_> = sources.iter().map(|own| (machine(own.environment()), own.summary.command())).collect();
        let names: HashSet<_> = sources.iter().map(|source| source.folder.file_name().map(ToOwned::to_owned)).collect();
        let names_differ = names.len() == sources.len();
        for (source, kind) in sources.iter_mut().zip(&kinds) {
            let name = source.folder.file_name().filter(|_| names_differ).unwrap_or(source.folder.as_os_str());
            let name = (kinds.iter().filter(|&other| other == kind).count() > 1).then(|| name.display().to_string());
            let joined = |keeps: &dyn Fn(&usize) -> bool| {
                let parts = (0..kind.0.len()).filter(keeps).map(|part| &kind.0[part]).chain([&name]);
                parts.flatten().cloned().collect::<Vec<_>>().join(", ")
            };
            source.label = joined(&|_| true);
            source.tag = joined(&|&part| kinds.iter().any(|other| other.0[part] != kind.0[part]));
        }
        sources
    }

    pub fn environment(&self) -> &Environment {
        &self.run.header.environment
    }
}

/// The results of all, each with the index of its run among `environments`, and its machine.
pub fn write_merged(sources: &[Source], format: Format, details: bool, out: &mut dyn Write) -> io::Result<()> {
    let (mut results, mut columns) = (Vec::new(), Vec::new());
    for (index, source) in sources.iter().enumerate().filter(|_| format.is_for_scripts()) {
        let (mut own, fields) = source.summary.records()?;
        let labels =
            [("run", json!(index)), ("machine", json!(source.label)), ("command", json!(source.summary.command()))];
        own.iter_mut().filter_map(Value::as_object_mut).for_each(|result| {
            result.extend(labels.clone().map(|(name, value)| (name.into(), value)));
        });
        results.extend(own);
        let new: Vec<_> = fields::of(fields).into_iter().filter(|path| !columns.contains(path)).collect();
        columns.extend(new);
    }
    columns.splice(..0, ["run", "machine", "command"].map(String::from));
    let page = &|| {
        let mut page = Page::default();
        for source in sources {
            if sources.len() > 1 {
                page.heading(format!("{}: {}", source.folder.display(), source.label));
            }
            page.blocks.extend(source.summary.page(&source.run, details).blocks);
        }
        page
    };
    write_of_runs(
        sources,
        Output { environment: sources[0].environment(), results: &results, columns, page },
        format,
        out,
    )
}

/// As [`Output::write`], with every run's environment in the JSON.
pub(crate) fn write_of_runs<T: serde::Serialize>(
    sources: &[Source],
    output: Output<T>,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    output.write_with(&Vec::from_iter(sources.iter().map(Source::environment)), format, out)
}
