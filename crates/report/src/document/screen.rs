//! Cuts a report down to one screen, so that its answer does not scroll out of view.

use pqshake_analysis::summary::NoteKind;
use pqshake_results::units::plural;

use super::Document;
use crate::findings::folders;
use crate::format::terminal;
use crate::notes;
use crate::page::{Block, Page};
use crate::prose::{joined, listed};
use crate::table::Table;

/// The height of the summary. With the two lines that name the saved files and a prompt, it fills 50 lines.
const LINES: usize = 47;
/// Tables leave room for so many notes.
const MIN_NOTES: usize = 1;
/// The first table keeps at least so many rows, whatever else there is.
const MIN_ROWS: usize = 6;

/// What a summary shows of the main tables.
#[derive(Clone, Default)]
struct Shown {
    tables: Vec<Table>,
    notes: usize,
}

/// The table with at most so many rows. Its title says if it has more.
fn first_rows(table: &Table, rows: usize) -> Table {
    let mut cut = table.slice(0..rows.min(table.rows.len()));
    if rows < table.rows.len() {
        cut.title += &format!(" (the first {rows} of {})", plural(table.rows.len() as u64, "row"));
    }
    cut
}

impl Document<'_> {
    /// The answer, with as many of the main tables and of the warnings on their rows as fit one screen. The last lines
    /// say what is left out.
    pub fn screen(&self) -> Page {
        let chapters = self.order().into_iter().map(|index| &self.chapters[index]);
        let titled = chapters.flat_map(|chapter| {
            let tables = chapter.tables.iter().filter(|table| !table.is_detail);
            tables.map(|table| Table { title: joined([&self.heading(chapter), &table.title], ". "), ..table.clone() })
        });
        let tables: Vec<_> = titled.collect();
        let rows = tables.iter().map(|table| table.rows.len()).sum();
        let fits = |shown: &Shown| terminal::draw(&self.page(shown, rows)).lines().count() <= LINES;

        let mut shown = Shown { notes: MIN_NOTES, ..Shown::default() };
        let with = |shown: &Shown, table: Table| Shown { tables: [&shown.tables[..], &[table]].concat(), ..*shown };
        for table in &tables {
            let whole = table.rows.len();
            if shown.tables.is_empty() {
                let cut = |rows: usize| with(&shown, first_rows(table, rows));
                shown = (MIN_ROWS..=whole.min(LINES)).rev().map(cut).find(fits).unwrap_or_else(|| cut(MIN_ROWS));
            } else if whole < LINES {
                shown = Some(with(&shown, table.clone())).filter(fits).unwrap_or(shown);
            }
        }
        let more_notes = (MIN_NOTES + 1..LINES).map(|notes| Shown { notes, ..shown.clone() }).take_while(fits).last();
        self.page(&more_notes.unwrap_or(shown), rows)
    }

    /// `rows` counts those of all main tables.
    fn page(&self, shown: &Shown, rows: usize) -> Page {
        let (mut page, mut tables) = (Page::default(), shown.tables.clone());
        let mut notes = notes::mark(&mut Vec::from_iter(&mut tables), NoteKind::Warning);
        let (all_notes, other_rows) = (notes.len(), rows - tables.iter().map(|table| table.rows.len()).sum::<usize>());
        notes.truncate(shown.notes);
        let mut left_out = Vec::from_iter((other_rows > 0).then(|| plural(other_rows as u64, "more row")));
        match all_notes - notes.len() {
            0 => {}
            1 => left_out.push(format!("the warning marked {all_notes}")),
            _ => left_out.push(format!("the warnings marked {} to {all_notes}", notes.len() + 1)),
        }
        left_out.extend(["other figures", "the assumptions", "the method"].map(String::from));
        let provenance = if self.runs.len() == 1 { self.provenance().concat() } else { String::new() };

        page.bullets(self.answer.clone());
        page.blocks.extend(tables.into_iter().map(Block::Table));
        page.notes(notes);
        let pointer = format!("`pqshake report {} --details` adds {}.", folders(&self.runs), listed(&left_out));
        page.text(joined([provenance, pointer], " "));
        page
    }
}
