//! Picks the columns that `--columns` names.

use pqshake_analysis::group::distinct;
use pqshake_catalogue::normalize;

use crate::table::{Column, Role, Table};

/// The keys that the user typed, in their own spelling. The error lists those that these tables have.
pub(super) fn resolve<'a>(typed: &[String], tables: impl Iterator<Item = &'a Table>) -> Result<Vec<String>, String> {
    let columns: Vec<_> = tables.flat_map(|table| &table.columns).collect();
    let figures =
        distinct(columns.iter().filter(|column| column.role != Role::Label).map(|column| column.key.as_str()));
    let mut keys = Vec::new();
    for name in typed {
        match columns.iter().find(|column| normalize(&column.key) == normalize(name)) {
            Some(column) => keys.extend((column.role != Role::Label).then(|| column.key.clone())),
            None => {
                let width =
                    if name.parse::<u8>().is_ok() { " For the width of a figure, give --figure-width." } else { "" };
                return Err(format!("these results have no column {name:?}; they have {}.{width}", figures.join(", ")));
            }
        }
    }
    if keys.is_empty() && !typed.is_empty() {
        return Err(format!("the names of the rows are always shown; add some of {}", figures.join(", ")));
    }
    Ok(distinct(keys))
}

/// The tables with only the names of their rows and these columns. Tables of the same rows become one.
pub(super) fn keep(tables: &[Table], keys: &[String]) -> Vec<Table> {
    let labels =
        |table: &Table| Vec::from_iter(table.columns.iter().filter(|column| column.role == Role::Label).cloned());
    let has_same_rows = |a: &Table, b: &Table| {
        let names = |table| Vec::from_iter(labels(table).into_iter().map(|column| column.cells));
        a.rows.iter().map(|row| &row.tags).eq(b.rows.iter().map(|row| &row.tags)) && names(a) == names(b)
    };
    let mut kept = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        if tables[..index].iter().any(|earlier| has_same_rows(earlier, table)) {
            continue;
        }
        let all =
            Vec::from_iter(tables.iter().filter(|other| has_same_rows(other, table)).flat_map(|other| &other.columns));
        let chosen =
            keys.iter().filter_map(|key| all.iter().find(|column| column.key == *key && column.role != Role::Label));
        // A confidence interval may no longer stand beside its figure.
        let named = |&column: &&Column| match all.iter().find(|figure| column.key == format!("{}-ci", figure.key)) {
            Some(figure) => Column { title: format!("{}\n95% CI", figure.title_line()), ..column.clone() },
            None => column.clone(),
        };
        kept.push(Table { columns: labels(table).into_iter().chain(chosen.map(named)).collect(), ..table.clone() });
    }
    kept.retain(Table::has_figures);
    kept
}
