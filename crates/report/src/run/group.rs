//! Joins the sections of a run that can share a table, and names their rows.

use pqshake_analysis::group::grouped;
use pqshake_analysis::latency::Latency;
use pqshake_analysis::section::{Part, Section};
use pqshake_analysis::summary::CellResult;
use pqshake_results::Status;
use pqshake_results::axes::{Labels, pair_label};

use crate::conditions::{label_columns, row_of, shared};
use crate::prose::{capitalized, joined};
use crate::table::{Column, Row, Table};
use crate::values::latency_name;

/// The results of one table. Either all are on emulated paths, or none is.
pub(super) struct Group<'a> {
    pub results: Vec<&'a CellResult>,
    /// The figure that leads the table.
    pub latency: Latency,
    /// The conditions that all share.
    pub common: String,
    labels: Vec<Column>,
    rows: Vec<Row>,
}

impl<'a> Group<'a> {
    /// The groups of a part. Those on emulated paths come first, since they are nearer to what users meet, unless
    /// nothing could be measured there.
    pub fn all(part: &Part<'a>) -> Vec<Self> {
        let key = |section: &&Section| (section.is_emulated(), section.latency().milestone);
        let mut groups = grouped(&Vec::from_iter(&part.sections), key);
        groups.sort_by_key(|sections| {
            let mut rows = sections.iter().flat_map(|section| &section.rows);
            (rows.all(|row| row.status != Status::Ok), !sections[0].is_emulated())
        });
        groups.iter().map(|sections| Self::of(sections)).collect()
    }

    /// What tells a section from the others is said once, above its rows.
    fn of(sections: &[&Section<'a>]) -> Self {
        let results: Vec<_> = sections.iter().flat_map(|section| section.rows.iter().copied()).collect();
        let cells: Vec<_> = results.iter().map(|result| &result.cell).collect();
        let Labels { common, distinct } = Labels::of(&cells);
        let (mut distinct, mut own, mut rows) = (distinct.iter(), Vec::new(), Vec::new());
        for section in sections {
            let words: Vec<Vec<_>> =
                distinct.by_ref().take(section.rows.len()).map(|all| all.split(", ").collect()).collect();
            let is_shared = |word: &&&str| words.iter().all(|row| row.contains(word));
            let group = match (joined(words[0].iter().filter(is_shared), ", "), section.baseline()) {
                _ if sections.len() == 1 => String::new(),
                (name, _) if !name.is_empty() => name,
                (_, Some(baseline)) => {
                    let pair = pair_label(&section.rows[baseline].cell);
                    format!("against {}", joined([pair, words[baseline].join(", ")], ", "))
                }
                (_, None) => "compared with nothing".into(),
            };
            own.extend(words.iter().map(|row| joined(row.iter().filter(|word| !is_shared(word)), ", ")));
            rows.extend(section.rows.iter().map(|&result| Row { group: group.clone(), ..row_of(result) }));
        }
        let (latency, labels) = (Latency::shared_by(&results), label_columns(&own, &cells));
        Self { results, latency, common: shared(&common).into(), labels, rows }
    }

    /// Whether the results are from emulated paths.
    pub fn is_emulated(&self) -> bool {
        self.results[0].is_emulated()
    }

    /// The title of the main table.
    pub fn title(&self) -> String {
        let name = latency_name(self.latency);
        joined([if self.latency.is_p95 { name } else { capitalized(&name) }, self.common.clone()], ": ")
    }

    /// The table with the names of the rows, followed by `figures`.
    pub fn table(&self, title: String, figures: Vec<Column>) -> Table {
        Table::new(title, [self.labels.clone(), figures].concat()).with_rows(self.rows.clone())
    }
}
