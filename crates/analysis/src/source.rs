//! A stored run with all that is derived from it, and its label among other runs. Their samples are never pooled.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use pqshake_results::units::plural;
use pqshake_results::{Environment, Plan, Run};

use crate::advice::{Advice, Evidence, advise};
use crate::findings::{self, Finding};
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
    /// The parts of the label that tell the run from the others.
    pub tag: String,
    /// The run's records.
    pub run: Run,
    /// The results that are derived from the records.
    pub summary: Summary,
    /// A sentence for each way in which the shards that the run was merged from do not add up.
    pub gaps: Vec<String>,
    findings: OnceLock<Vec<Finding>>,
}

fn machine(environment: &Environment) -> [Option<String>; 3] {
    let cpu = environment.cpu.as_ref().map(|name| name.replace("(R)", "").replace("(TM)", ""));
    [cpu, Some(environment.arch.clone()), environment.cores.map(|cores| plural(cores as u64, "core"))]
}

impl Source {
    /// Summarises one run, and leaves it without a label.
    pub fn new(folder: PathBuf, run: Run) -> Self {
        let (label, tag, gaps, findings) = Default::default();
        Self { summary: Summary::of(&run), folder, label, tag, run, gaps, findings }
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
            let joined = |keeps: &dyn Fn(&usize) -> bool| {
                let parts = (0..kind.0.len()).filter(keeps).map(|part| &kind.0[part]).chain([&name]);
                parts.flatten().cloned().collect::<Vec<_>>().join(", ")
            };
            source.label = joined(&|_| true);
            source.tag = joined(&|&part| kinds.iter().any(|other| other.0[part] != kind.0[part]));
        }
        sources
    }

    /// The machine and the command that produced the run.
    pub fn environment(&self) -> &Environment {
        &self.run.header.environment
    }

    /// What the run set out to measure.
    pub fn plan(&self) -> &Plan {
        &self.run.header.plan
    }

    /// What stands out in the run's results. It is worked out once, for all the pages that show it.
    pub fn findings(&self) -> &[Finding] {
        self.findings.get_or_init(|| findings::of(self.evidence()))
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
