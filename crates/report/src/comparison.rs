//! The page of `compare`.

use std::io::{self, Write};

use pqshake_analysis::summary::{Change, Changed, FAILURES, NOT_SAMPLED, changes};
use pqshake_results::units::{figure, plural};
use pqshake_results::{Cell, Status};

use crate::columns::Columns;
use crate::conditions::Conditions;
use crate::environment::facts;
use crate::source::write_of_runs;
use crate::{Block, Column, Format, Output, Page, Source};

pub struct Comparison<'a> {
    sources: &'a [Source; 2],
    limit_percent: Option<f64>,
    pub results: Vec<Changed>,
}

impl<'a> Comparison<'a> {
    pub fn of(sources: &'a [Source; 2], limit_percent: Option<f64>) -> Self {
        let sampled = |(status, reason): (Status, Option<&str>)| (reason != Some(NOT_SAMPLED)).then_some(status);
        let statuses =
            sources.each_ref().map(|source| Vec::from_iter(source.summary.statuses().into_iter().map(sampled)));
        let limit = limit_percent.map(|percent| 1.0 + percent / 100.0);
        let results =
            changes(sources.each_ref().map(|source| &source.run), statuses.each_ref().map(Vec::as_slice), limit);
        Self { sources, limit_percent, results }
    }

    pub fn regressions(&self) -> usize {
        self.results.iter().filter(|result| result.regression == Some(true)).count()
    }

    /// Whether any time or size has an interval, without which the gate could not see it grow.
    pub fn has_evidence(&self) -> bool {
        self.results.iter().flat_map(|result| &result.changes).any(|own| own.figure != FAILURES && own.ci.is_some())
    }

    /// Each fact that differs, as it was and as it is.
    fn differences(&self) -> Vec<[String; 3]> {
        let [before, after] = self.sources.each_ref().map(|source| facts(source.environment()));
        let value = |facts: &[(String, String)], name: &str| {
            facts.iter().find(|fact| fact.0 == name).map(|fact| fact.1.clone())
        };
        let mut names: Vec<_> = before.iter().map(|fact| &fact.0).collect();
        names.extend(after.iter().map(|fact| &fact.0).filter(|name| value(&before, name).is_none()));
        let rows = names.into_iter().map(|name| [Some(name.clone()), value(&before, name), value(&after, name)]);
        rows.filter(|row| row[1] != row[2]).map(|row| row.map(|text| text.unwrap_or("-".into()))).collect()
    }

    /// For formats that have no place for them.
    pub fn notes(&self) -> Vec<String> {
        let differences =
            self.differences().into_iter().map(|[name, before, after]| format!("{name} was {before}, and is {after}"));
        differences.chain(self.gaps()).collect()
    }

    fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        for source in self.sources {
            let (folder, alone) = (source.folder.display(), source.summary.statuses().len() - self.results.len());
            gaps.extend(
                (alone > 0)
                    .then(|| format!("{folder} has {} with no measured counterpart", plural(alone as u64, "result"))),
            );
            gaps.extend((!source.run.complete).then(|| format!("{folder} is not complete")));
        }
        if self.results.iter().flat_map(|result| &result.changes).any(|change| change.ci.is_none()) {
            gaps.push(
                "A figure from under 6 rounds has no interval, and cannot fail the gate; sample for longer".into(),
            );
        }
        gaps
    }

    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let output = Output {
            environment: self.sources[1].environment(),
            results: &self.results,
            columns: Columns::of::<Changed>().paths(),
            page: &|| self.page(),
        };
        write_of_runs(self.sources, output, format, out)
    }

    fn page(&self) -> Page {
        let cells: Vec<&Cell> = self.results.iter().filter_map(|result| result.cell.as_ref()).collect();
        let (conditions, mut page) = (Conditions::of(&cells), Page::default());
        let mut rows: Vec<(String, &Changed, Option<&Change>)> = Vec::new();
        for (index, result) in self.results.iter().enumerate() {
            let mut name = match (&result.cell, &result.primitive) {
                (Some(cell), _) => conditions.name(index, cell),
                (_, primitive) => primitive
                    .iter()
                    .map(|own| {
                        format!(
                            "{} {} on {} {}",
                            own.algorithm,
                            own.operation.name(),
                            own.stack,
                            own.implementation.as_deref().unwrap_or_default()
                        )
                    })
                    .collect(),
            };
            let changes = result.changes.iter().map(Some).chain(result.changes.is_empty().then_some(None));
            rows.extend(changes.map(|change| (std::mem::take(&mut name), result, change)));
        }
        let [before, after] = self.sources.each_ref().map(|source| source.folder.display());
        page.heading(format!(
            "From {before} to {after}{}{}",
            if conditions.common.is_empty() { "" } else { ": " },
            conditions.common
        ));
        let signed = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
        page.table(vec![
            Column::words("", &rows, |row| row.0.clone()),
            Column::figures("figure", &rows, |row| {
                Some(row.2?.figure.replace("_us", " µs").replace("us_", "µs ").replace('_', " ").replace("cpu", "CPU"))
            }),
            Column::figures("before", &rows, |row| {
                Some(row.2.map_or(row.1.status_before.name().into(), |own| figure(own.before)))
            }),
            Column::figures("after", &rows, |row| {
                Some(row.2.map_or(row.1.status_after.name().into(), |own| figure(own.after)))
            }),
            Column::figures("change", &rows, |row| {
                row.2.map(|own| if own.ratio.is_finite() { signed(own.ratio) } else { "from none".into() })
            }),
            Column::figures("95% interval", &rows, |row| {
                row.2.filter(|own| own.ratio.is_finite())?.ci.map(|ci| ci.map(signed).join(" to "))
            }),
            Column::figures("verdict", &rows, |row| Some(verdict(row.1, row.2).into())),
        ]);
        page.text(
            "Figures are medians, and less is better. \"Best\" is the fastest 2%, which other work disturbs least; CPU is \
             that of both sides. For a load, a median is of its time slices' own figures, so it can differ from that of \
             all its connections. Intervals allow for drift between runs.",
        );
        page.heading("What differs between the environments");
        let differences = self.differences();
        let titled = ["", "before", "after"].iter().enumerate();
        page.table(titled.map(|(index, title)| Column::words(title, &differences, |row| row[index].clone())).collect());
        page.blocks.extend(differences.is_empty().then(|| Block::Text("Nothing that pqshake records.".into())));
        let gate = self.limit_percent.map(|limit| {
            let cells = plural(self.results.len() as u64, "result");
            format!("The evidence supports a regression of over {limit}% in {} of the {cells}", self.regressions())
        });
        page.conclude(gate.into_iter().chain(self.gaps()).map(|clause| clause + ".").collect());
        page
    }
}

fn verdict(result: &Changed, change: Option<&Change>) -> &'static str {
    match change.map(|change| (change.is_over_limit, change.ci)) {
        Some((true, _)) => "regression",
        Some((_, Some([low, _]))) if low > 1.0 => "worse",
        Some((_, Some([_, high]))) if high < 1.0 => "better",
        Some((_, Some(_))) => "noise",
        None if result.status_before == Status::Ok && result.status_after != Status::Ok => "regression",
        _ => "unknown",
    }
}
