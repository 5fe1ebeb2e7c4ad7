//! Splits the runs of a report into the sets of results that each get a chapter.

use pqshake_analysis::section::Part;
use pqshake_analysis::source::Source;

use crate::prose::{capitalized, joined};
use crate::tags::Tags;

/// The results of one run, of one step of a study, or of one security level.
pub(crate) struct Scope<'a> {
    /// Its own index among all scopes.
    pub index: usize,
    /// The index of the run or the study, among [`runs`].
    pub run: usize,
    pub source: &'a Source,
    /// Which of the source's handshakes; `None` if it measured something else.
    pub part: Option<Part<'a>>,
}

/// The sources of each run. Those of a study are its steps.
pub(crate) fn runs(sources: &[Source]) -> Vec<&[Source]> {
    sources.chunk_by(Source::is_of_one_study).collect()
}

/// The words for a step and a level: "step tcp", "level 3".
pub(crate) fn part_name(step: Option<&str>, level: Option<u8>) -> String {
    let names = [step.map(|step| format!("step {step}")), level.map(|level| format!("level {level}"))];
    joined(names.into_iter().flatten(), ", ")
}

impl<'a> Scope<'a> {
    /// The scopes of these sources, in their order.
    pub fn all(sources: &'a [Source]) -> Vec<Self> {
        let mut scopes = Vec::new();
        for (run, steps) in runs(sources).into_iter().enumerate() {
            for source in steps {
                let parts = Part::split(source.plan(), source.summary.cells());
                if parts.is_empty() {
                    scopes.push(Self { index: scopes.len(), run, source, part: None });
                }
                for part in parts {
                    scopes.push(Self { index: scopes.len(), run, source, part: Some(part) });
                }
            }
        }
        scopes
    }

    fn step(&self) -> Option<&'a str> {
        self.part.as_ref().and_then(|part| part.step).or(self.source.plan().step.as_deref())
    }

    fn level(&self) -> Option<u8> {
        self.part.as_ref()?.level
    }

    /// The words for its step and level, if it has any.
    pub fn name(&self) -> String {
        part_name(self.step(), self.level())
    }

    /// Its step and level as a heading, which is empty for a whole run.
    pub fn title(&self) -> String {
        capitalized(&self.name())
    }

    /// Its run, step and level, for the filters.
    pub fn tags(&self) -> Tags {
        let step = self.step().map(|step| ("step", step.to_owned()));
        let level = self.level().map(|level| ("level", format!("level {level}")));
        [("run", self.source.name.clone())].into_iter().chain(step).chain(level).collect()
    }
}
