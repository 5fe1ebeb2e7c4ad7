//! One report on several runs, such as the steps of a study, with the policies to judge them by.

use std::io::{self, Write};
use std::path::Path;

use pqshake_results::Plan;
use serde_json::{Value, json};

use crate::advice::{self, Advice, Policy};
use crate::columns::Columns;
use crate::source::write_of_runs;
use crate::{Format, Output, Page, Source, html};

pub struct Report {
    /// There is at least one.
    pub sources: Vec<Source>,
    pub policies: Vec<AdviseStep>,
}

/// It judges the steps of its own study, from however many machines.
#[derive(PartialEq)]
pub struct AdviseStep {
    pub name: String,
    pub policy: Policy,
    /// That of its study.
    pub title: Option<String>,
}

impl Report {
    pub fn html(&self) -> String {
        html::html(self)
    }

    /// That of its one run or study, and otherwise empty.
    pub fn folder(&self) -> &Path {
        fn of(source: &Source) -> Option<&Path> {
            if source.run.header.plan.step.is_some() { source.folder.parent() } else { Some(&source.folder) }
        }
        of(&self.sources[0])
            .filter(|&first| self.sources.iter().all(|own| of(own) == Some(first)))
            .unwrap_or("".as_ref())
    }

    /// If it is about one run or study.
    pub(crate) fn title(&self) -> Option<&str> {
        let plans = || self.sources.iter().map(|source| &source.run.header.plan);
        let title = plans().next()?.title.as_deref();
        title.filter(|_| {
            self.sources.len() == 1 || plans().all(|plan| plan.step.is_some() && plan.title.as_deref() == title)
        })
    }

    pub(crate) fn verdicts(&self) -> impl Iterator<Item = Page> {
        self.policies.iter().map(|step| advice::page(&self.advice(step), &step.name, &step.policy))
    }

    fn advice(&self, step: &AdviseStep) -> Vec<Advice> {
        let is_its = |plan: &Plan| plan.step.is_some() && plan.title == step.title;
        advice::of_sources(self.sources.iter().filter(|source| is_its(&source.run.header.plan)), &step.policy)
    }

    /// The results of all, each with the index of its run among `environments`, and its machine.
    pub fn write(&self, format: Format, details: bool, out: &mut dyn Write) -> io::Result<()> {
        let (results, columns) = if format.is_for_scripts() { self.records()? } else { Default::default() };
        let (environment, page) = (self.sources[0].environment(), &|| self.page(details));
        write_of_runs(&self.sources, Output { environment, results: &results, columns, page }, format, out)
    }

    fn records(&self) -> serde_json::Result<(Vec<Value>, Vec<String>)> {
        let (mut results, mut columns) = (Vec::new(), Columns::default());
        let mut add = |mut own: Vec<Value>, labels: Value, fields| {
            let labels = labels.as_object().cloned().unwrap_or_default();
            own.iter_mut().filter_map(Value::as_object_mut).for_each(|result| result.extend(labels.clone()));
            results.extend(own);
            columns.add_labels(labels.keys().cloned());
            columns.add(fields);
        };
        for (index, source) in self.sources.iter().enumerate() {
            let (own, fields) = source.summary.records()?;
            let mut labels = json!({"run": index, "machine": source.label, "command": source.summary.command()});
            source.run.header.plan.step.iter().for_each(|step| labels["step"] = json!(step));
            add(own, labels, fields);
        }
        for step in &self.policies {
            let own = self.advice(step).iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
            add(own, json!({"command": "advise", "step": step.name}), Columns::of::<Advice>());
        }
        Ok((results, columns.paths()))
    }

    fn page(&self, details: bool) -> Page {
        let mut page = Page::default();
        if let Some(title) = self.title().filter(|_| self.sources[0].run.header.plan.step.is_some()) {
            page.heading(title.to_owned());
        }
        for source in &self.sources {
            if source.run.header.plan.step.is_some() {
                page.heading(source.heading());
            } else if self.sources.len() > 1 {
                page.heading(format!("{}: {}", source.folder.display(), source.label));
            }
            page.blocks.extend(source.summary.page(&source.run, details).blocks);
        }
        page.blocks.extend(self.verdicts().flat_map(|own| own.blocks));
        page
    }
}
