//! Several stored runs side by side. Their samples are never pooled.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use pqshake_results::units::plural;
use pqshake_results::{Environment, Run};

use crate::{Format, Output, Summary};

pub struct Source {
    pub folder: PathBuf,
    /// Its machine, with its folder if another run of the same kind is from such a machine too.
    pub label: String,
    /// The parts of that which tell it from the others.
    pub(crate) tag: String,
    pub run: Run,
    pub summary: Summary,
    /// A sentence for each way in which the shards that it was made of do not add up.
    pub gaps: Vec<String>,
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
            gaps: Vec::new(),
            summary: Summary::of(&run),
            folder,
            run,
        };
        Self::side_by_side(runs.into_iter().map(source).collect())
    }

    /// Labels each by what tells it from the others.
    pub fn side_by_side(mut sources: Vec<Self>) -> Vec<Self> {
        let kind = |own: &Self| (machine(own.environment()), own.summary.command(), own.run.header.plan.step.clone());
        let kinds: Vec<_> = sources.iter().map(kind).collect();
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

    /// What tells its tables from those of the other runs.
    pub(crate) fn heading(&self) -> String {
        match (&self.run.header.plan.step, self.tag.as_str()) {
            (Some(step), "") => format!("Step {step}"),
            (Some(step), tag) => format!("Step {step}: {tag}"),
            (None, _) => format!("{}: {}", self.label, self.summary.command()),
        }
    }

    pub fn environment(&self) -> &Environment {
        &self.run.header.environment
    }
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
