//! Numbers the footnotes of some tables, so that each is said once.

use std::cmp::Reverse;
use std::collections::HashMap;

use pqshake_analysis::group::{distinct, grouped};
use pqshake_analysis::summary::{Note, NoteKind};

use crate::table::{Column, Role, Table};

/// Marks the tables with the numbers of their notes, and gives the notes in that order: the most important first, and
/// of those the commonest. Notes that matter less than `least` are left out.
///
/// A note that holds for all of a table's rows is marked once, at its title.
pub(crate) fn mark(tables: &mut [&mut Table], least: NoteKind) -> Vec<String> {
    let all = tables.iter().flat_map(|table| &table.rows).flat_map(|row| &row.notes).filter(|note| note.kind <= least);
    let mut notes = grouped(&Vec::from_iter(all), |&note| note);
    notes.sort_by_key(|same| (same[0].kind, Reverse(same.len())));
    let notes: Vec<Note> = notes.into_iter().map(|same| same[0].clone()).collect();
    let numbers: HashMap<_, usize> = notes.iter().zip(1..).collect();

    for table in tables {
        let of_row = |notes: &[Note]| distinct(notes.iter().filter_map(|note| numbers.get(note).copied()));
        let rows: Vec<_> = table.rows.iter().map(|row| of_row(&row.notes)).collect();
        let is_shared = |number: &usize| rows.iter().all(|row| row.contains(number));
        let shared = Vec::from_iter(rows.iter().take(1).flatten().copied().filter(is_shared));
        let column = Column::label("notes", &rows, |row| marks(row.iter().filter(|number| !shared.contains(number))));
        table.marks = marks(shared.iter());
        if column.cells.iter().any(|marks| !marks.is_empty()) {
            table.columns.push(Column { role: Role::Notes, ..column });
        }
    }
    notes.into_iter().map(|note| note.text).collect()
}

fn marks<'a>(numbers: impl Iterator<Item = &'a usize>) -> String {
    let mut numbers: Vec<_> = numbers.collect();
    numbers.sort_unstable();
    Vec::from_iter(numbers.iter().map(ToString::to_string)).join(",")
}

#[test]
fn a_note_on_every_row_is_marked_once_and_the_most_important_comes_first() {
    use crate::table::Row;

    let note = |kind, text: &str| Note { kind, text: text.into() };
    let (busy, assumed) = (note(NoteKind::Warning, "busy"), note(NoteKind::Background, "assumed"));
    let rows = [vec![busy.clone(), assumed], vec![busy, note(NoteKind::Status, "failed")]];
    let mut table = Table::default().with_rows(rows.map(|notes| Row { notes, ..Row::default() }));
    assert_eq!(mark(&mut [&mut table], NoteKind::Warning), ["failed", "busy"]);
    assert_eq!((table.marks.as_str(), &table.columns[0].cells[..]), ("2", &["".into(), "1".into()][..]));
}
