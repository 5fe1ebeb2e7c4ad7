//! One report on several runs, such as the steps of a study, with the policies to judge them by.

use std::io::{self, Write};
use std::path::Path;

use pqshake_analysis::advice::Advice;
use pqshake_analysis::source::{AdviseStep, Source};
use serde_json::{Value, json};

use crate::columns::Columns;
use crate::format::{Format, Output};
use crate::page::Page;
use crate::{advice, html, summary};

/// Runs that are shown together.
pub struct Report {
    /// The runs, of which there is at least one.
    pub sources: Vec<Source>,
    /// The `advise` steps of the studies among them.
    pub policies: Vec<AdviseStep>,
}

impl Report {
    /// The text of `report.html`.
    pub fn html(&self) -> String {
        html::html(&self.sources, self.title(), &self.verdicts())
    }

    /// The folder of the report's one run or study; empty if it has several.
    pub fn folder(&self) -> &Path {
        fn of(source: &Source) -> Option<&Path> {
            if source.plan().step.is_some() { source.folder.parent() } else { Some(&source.folder) }
        }
        of(&self.sources[0])
            .filter(|&first| self.sources.iter().all(|source| of(source) == Some(first)))
            .unwrap_or("".as_ref())
    }

    /// The title of the report's one run or study.
    fn title(&self) -> Option<&str> {
        let plans = || self.sources.iter().map(Source::plan);
        let title = plans().next()?.title.as_deref();
        title.filter(|_| {
            self.sources.len() == 1 || plans().all(|plan| plan.step.is_some() && plan.title.as_deref() == title)
        })
    }

    fn verdicts(&self) -> Vec<Page> {
        self.policies.iter().map(|step| advice::page(&step.advice, &step.name, &step.policy)).collect()
    }

    /// Writes the results of all, each with the index of its run among `environments`, and its machine.
    pub fn write(&self, format: Format, details: bool, out: &mut dyn Write) -> io::Result<()> {
        let (results, columns) = if format.is_for_scripts() { self.records()? } else { Default::default() };
        let (environment, page) = (self.sources[0].environment(), &|| self.page(details));
        Output { environment, results: &results, columns, page }.write_for(&self.sources, format, out)
    }

    fn records(&self) -> serde_json::Result<(Vec<Value>, Vec<String>)> {
        let (mut results, mut columns) = (Vec::new(), Columns::default());
        let mut add = |mut records: Vec<Value>, labels: Value, fields| {
            let labels = labels.as_object().cloned().unwrap_or_default();
            for record in records.iter_mut().filter_map(Value::as_object_mut) {
                record.extend(labels.clone());
            }
            results.extend(records);
            columns.add_labels(labels.keys().cloned());
            columns.add(fields);
        };
        for (index, source) in self.sources.iter().enumerate() {
            let (records, fields) = summary::records(&source.summary)?;
            let mut labels = json!({"run": index, "machine": source.label, "command": source.summary.command()});
            if let Some(step) = &source.plan().step {
                labels["step"] = json!(step);
            }
            add(records, labels, fields);
        }
        for step in &self.policies {
            let records = step.advice.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
            add(records, json!({"command": "advise", "step": step.name}), Columns::of::<Advice>());
        }
        Ok((results, columns.paths()))
    }

    fn page(&self, details: bool) -> Page {
        let mut page = Page::default();
        if let Some(title) = self.title().filter(|_| self.sources[0].plan().step.is_some()) {
            page.heading(title.to_owned());
        }
        for source in &self.sources {
            if source.plan().step.is_some() {
                page.heading(summary::heading(source));
            } else if self.sources.len() > 1 {
                page.heading(format!("{}: {}", source.folder.display(), source.label));
            }
            page.blocks.extend(summary::page(source, details).blocks);
        }
        page.blocks.extend(self.verdicts().into_iter().flat_map(|verdicts| verdicts.blocks));
        page
    }
}
