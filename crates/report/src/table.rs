//! A table for people to read: its columns, and what is known of each row.

use std::ops::Range;

use pqshake_analysis::summary::Note;

use crate::prose::joined;
use crate::tags::Tags;

/// Columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) title: String,
    /// The numbers of the notes that hold for every row: "1,3".
    pub(crate) marks: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Row>,
    /// Whether only `--details` prints it.
    pub(crate) is_detail: bool,
}

/// What is known of a row, besides its entries.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    /// The name of the row's group, which stands above the first of the rows that share it.
    pub group: String,
    /// What the HTML page can filter it by.
    pub tags: Tags,
    pub notes: Vec<Note>,
}

/// A title, and one entry for each row.
#[derive(Clone, Debug)]
pub struct Column {
    /// The title, which a terminal breaks where it has a newline.
    pub(crate) title: String,
    /// The name by which `--columns` picks it.
    pub(crate) key: String,
    pub(crate) role: Role,
    pub(crate) cells: Vec<String>,
}

/// What a column holds, which decides how it is laid out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Part of a row's name. A narrow page joins these into one column.
    Label,
    /// Text that may wrap.
    Words,
    /// Numbers, which are aligned right and never wrapped.
    Figures,
    /// The numbers of footnotes, with commas between them.
    Notes,
}

impl Table {
    /// Makes a table of the columns that have something in them.
    pub(crate) fn new(title: impl Into<String>, mut columns: Vec<Column>) -> Self {
        let rows = vec![Row::default(); columns.first().map_or(0, |column| column.cells.len())];
        columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
        Self { title: title.into(), columns, rows, ..Self::default() }
    }

    /// The table with these facts about its rows.
    pub(crate) fn with_rows(self, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { rows: rows.into_iter().collect(), ..self }
    }

    /// The table without the notes on its rows, which stand in another.
    pub(crate) fn without_notes(mut self) -> Self {
        for row in &mut self.rows {
            row.notes.clear();
        }
        self
    }

    /// The table as one that only `--details` prints.
    pub(crate) fn detail(self) -> Self {
        Self { is_detail: true, ..self.without_notes() }
    }

    /// Whether it holds more than the names of its rows.
    pub(crate) fn has_figures(&self) -> bool {
        self.columns.iter().any(|column| column.role != Role::Label)
    }

    /// The entries of the row with this index.
    pub(crate) fn entries(&self, row: usize) -> impl Iterator<Item = &str> {
        self.columns.iter().map(move |column| column.cells[row].as_str())
    }

    /// The name and the rows of each group. A table without groups is one group with no name.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let mut end = 0;
        self.rows.chunk_by(|a, b| a.group == b.group).map(move |rows| {
            end += rows.len();
            (rows[0].group.as_str(), end - rows.len()..end)
        })
    }

    /// The numbers of the notes that it is marked with, in rising order.
    #[cfg(feature = "convert")]
    pub(crate) fn note_numbers(&self) -> std::collections::BTreeSet<usize> {
        let columns = self.columns.iter().filter(|column| column.role == Role::Notes);
        let marks = columns.flat_map(|column| &column.cells).chain([&self.marks]);
        marks.flat_map(|marks| marks.split(',')).filter_map(|number| number.parse().ok()).collect()
    }

    /// The same table with only these rows.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let column = |column: &Column| Column { cells: column.cells[rows.clone()].into(), ..column.clone() };
        let (title, marks, columns) =
            (self.title.clone(), self.marks.clone(), self.columns.iter().map(column).collect());
        Self { title, marks, columns, rows: self.rows[rows].into(), is_detail: self.is_detail }
    }

    /// The same table with its labels joined into one column of text, which comes first.
    pub(crate) fn with_one_label(&self) -> Self {
        let (labels, others): (Vec<_>, Vec<_>) = self.columns.iter().partition(|column| column.role == Role::Label);
        let name = |&row: &usize| {
            labels.iter().fold(String::new(), |name, label| {
                joined([&name, &label.cells[row]], if label.key == "signature" { " + " } else { ", " })
            })
        };
        let title = match &labels[..] {
            [only] => only.title.as_str(),
            [first, ..] if first.key == "algorithm" => "algorithm",
            _ => "configuration",
        };
        let label = (!labels.is_empty()).then(|| Column::words(title, &Vec::from_iter(0..self.rows.len()), name));
        Self { columns: label.into_iter().chain(others.into_iter().cloned()).collect(), ..self.clone() }
    }
}

impl Column {
    /// A column that is part of the rows' names.
    pub fn label<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> String) -> Self {
        let column =
            Self { title: title.into(), key: String::new(), role: Role::Label, cells: rows.iter().map(cell).collect() };
        let words = column.title_line().to_lowercase().replace('µ', "u").replace('\'', "");
        column.keyed(joined(words.split(|letter: char| !letter.is_ascii_alphanumeric()), "-"))
    }

    /// A column of text that may wrap.
    pub fn words<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> String) -> Self {
        Self { role: Role::Words, ..Self::label(title, rows, cell) }
    }

    /// A column of numbers, in which an unknown one is left blank.
    pub fn figures<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> Option<String>) -> Self {
        Self { role: Role::Figures, ..Self::label(title, rows, |row| cell(row).unwrap_or_default()) }
    }

    /// The column with another key than the words of its title.
    pub(crate) fn keyed(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    /// The title on one line, with any word that it breaks made whole.
    pub(crate) fn title_line(&self) -> String {
        self.title.replace("-\n", "").replace('\n', " ").trim().into()
    }

    /// Whether its entries are aligned right.
    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self.role, Role::Figures | Role::Notes)
    }
}
