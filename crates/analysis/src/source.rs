//! A stored run with all that is derived from it, and its label among other runs. Their samples are never pooled.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pqshake_results::units::plural;
use pqshake_results::{Environment, Plan, Run};

use crate::advice::{Advice, Evidence, advise};
use crate::policy::Policy;
use crate::shards;
use crate::summary::Summary;

/// One run that a report, a comparison or advice draws on.
#[derive(Clone, Debug)]
pub struct Source {
    /// The folder that the run was read from.
    pub folder: PathBuf,
    /// The run's machine, with its folder if another run of the same kind is from such a machine too.
    pub label: String,
    /// The name of the run or of its study: that of its folder, with what tells its machine from those of the others.
    pub name: String,
    /// The run's records.
    pub run: Run,
    /// The results that are derived from the records.
    pub summary: Summary,
    /// A sentence for each way in which the shards that the run was merged from do not add up.
    pub gaps: Vec<String>,
}

fn machine(environment: &Environment) -> [Option<String>; 3] {
    let cpu = environment.cpu.as_ref().map(|name| name.replace("(R)", "").replace("(TM)", ""));
    [cpu, Some(environment.arch.clone()), environment.cores.map(|cores| plural(cores as u64, "core"))]
}

impl Source {
    /// Summarises one run, and leaves it without a label.
    pub fn new(folder: PathBuf, run: Run) -> Self {
        let (label, name, gaps) = Default::default();
        Self { summary: Summary::of(&run), folder, label, name, run, gaps }
    }

    /// Summarises and labels these runs, each of which comes with its folder.
    pub fn all(runs: Vec<(PathBuf, Run)>) -> Vec<Self> {
        Self::side_by_side(runs.into_iter().map(|(folder, run)| Self::new(folder, run)).collect())
    }

    /// As [`Source::all`], with the shards of each plan as one run, unless they had nothing to measure.
    pub fn merged(runs: Vec<(PathBuf, Run)>) -> Vec<Self> {
        let (runs, gaps): (_, Vec<_>) = shards::merge(runs).into_iter().unzip();
        let mut sources = Self::all(runs);
        for (source, gaps) in sources.iter_mut().zip(gaps) {
            source.gaps = gaps.iter().map(|gap| format!("{} {gap}.", source.folder.display())).collect();
        }
        sources.retain(|source| source.run.first_rounds.is_empty() || !source.plan().is_empty());
        sources
    }

    /// Labels each run by what tells it from the others.
    pub fn side_by_side(mut sources: Vec<Self>) -> Vec<Self> {
        let kind =
            |source: &Self| (machine(source.environment()), source.summary.command(), source.plan().step.clone());
        let kinds: Vec<_> = sources.iter().map(kind).collect();
        let names: HashSet<_> = sources.iter().map(|source| source.folder.file_name().map(ToOwned::to_owned)).collect();
        let names_differ = names.len() == sources.len();
        for (source, kind) in sources.iter_mut().zip(&kinds) {
            let name = source.folder.file_name().filter(|_| names_differ).unwrap_or(source.folder.as_os_str());
            let name = (kinds.iter().filter(|&other| other == kind).count() > 1).then(|| name.display().to_string());
            source.label = kind.0.iter().chain([&name]).flatten().cloned().collect::<Vec<_>>().join(", ");
        }
        let names: Vec<_> = sources.iter().map(|source| source.name_among(&sources)).collect();
        for (source, name) in sources.iter_mut().zip(names) {
            source.name = name;
        }
        sources
    }

    fn name_among(&self, all: &[Self]) -> String {
        let (home, own) = (self.home(), machine(self.environment()));
        let is_unique = all.iter().all(|other| other.home() == home || other.home().file_name() != home.file_name());
        let folder = home.file_name().filter(|_| is_unique).unwrap_or(home.as_os_str()).display();
        let differs = |&part: &usize| all.iter().any(|other| machine(other.environment())[part] != own[part]);
        match Vec::from_iter((0..own.len()).filter(differs).filter_map(|part| own[part].clone())).join(", ") {
            machine if machine.is_empty() => folder.to_string(),
            machine => format!("{folder} ({machine})"),
        }
    }

    /// The machine and the command that produced the run.
    pub fn environment(&self) -> &Environment {
        &self.run.header.environment
    }

    /// What the run set out to measure.
    pub fn plan(&self) -> &Plan {
        &self.run.header.plan
    }

    /// The folder of the run, or of the study that it is a step of.
    pub fn home(&self) -> &Path {
        let home = self.folder.parent().filter(|_| self.plan().step.is_some()).unwrap_or(&self.folder);
        if home == "" { ".".as_ref() } else { home }
    }

    /// Whether the two are steps of the same study, and so came from one command.
    pub fn is_of_one_study(&self, other: &Self) -> bool {
        self.plan().step.is_some() && other.plan().step.is_some() && self.home() == other.home()
    }

    /// The run as advice reads it.
    pub fn evidence(&self) -> Evidence<'_> {
        Evidence { run: &self.run, summary: &self.summary }
    }
}

/// The `advise` step of a study, with its verdicts.
pub struct AdviseStep {
    /// The step's name.
    pub name: String,
    /// The policy that the step judges by.
    pub policy: Policy,
    /// The title of the step's study.
    pub title: Option<String>,
    /// The advice on each configuration of that study.
    pub advice: Vec<Advice>,
}

impl AdviseStep {
    /// Judges the steps of the study with this title among `sources`, from however many machines.
    pub fn new(name: String, policy: Policy, title: Option<String>, sources: &[Source]) -> Self {
        let steps = sources.iter().filter(|source| source.plan().step.is_some() && source.plan().title == title);
        Self { advice: advise(&Vec::from_iter(steps.map(Source::evidence)), &policy), name, policy, title }
    }
}
