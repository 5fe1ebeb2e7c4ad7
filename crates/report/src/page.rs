//! What a command shows to people, apart from how it is drawn.

/// The output of a command, as blocks that each format draws in its own way.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The blocks, from the top down.
    pub blocks: Vec<Block>,
}

/// One part of a page.
#[derive(Clone, Debug)]
pub enum Block {
    /// A heading.
    Heading(String),
    /// A paragraph.
    Text(String),
    /// A table.
    Table(Table),
    /// A bulleted list.
    Bullets(Vec<String>),
    /// Footnotes, numbered from 1 as tables refer to them.
    Notes(Vec<String>),
    /// Lines to be copied, and so never wrapped.
    Lines(Vec<String>),
}

impl Page {
    /// Adds a heading.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    /// Adds a paragraph.
    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    /// Adds the closing list of findings, if there are any.
    pub(crate) fn conclude(&mut self, findings: Vec<String>) {
        if !findings.is_empty() {
            self.heading("What it means");
            self.blocks.push(Block::Bullets(findings));
        }
    }

    /// Adds a table, without the columns that have nothing in them.
    pub fn table(&mut self, mut columns: Vec<Column>) {
        columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
        if !columns.is_empty() {
            self.blocks.push(Block::Table(Table { columns }));
        }
    }
}

/// Columns of equal length.
#[derive(Clone, Debug)]
pub struct Table {
    /// The columns, from left to right.
    pub columns: Vec<Column>,
}

impl Table {
    /// The entries of each row.
    pub(crate) fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        let length = self.columns.first().map_or(0, |column| column.cells.len());
        (0..length).map(|row| self.columns.iter().map(move |column| column.cells[row].as_str()))
    }
}

/// A title, and one entry for each row.
#[derive(Clone, Debug)]
pub struct Column {
    /// The title, which a terminal breaks where it has a newline.
    pub(crate) title: String,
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
}

impl Column {
    /// A column that is part of the rows' names.
    pub fn label<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> String) -> Self {
        Self { title: title.into(), role: Role::Label, cells: rows.iter().map(cell).collect() }
    }

    /// The title on one line, with any word that it breaks made whole.
    pub(crate) fn title_line(&self) -> String {
        self.title.replace("-\n", "").replace('\n', " ").trim().into()
    }

    /// A column of text that may wrap.
    pub fn words<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> String) -> Self {
        Self { role: Role::Words, ..Self::label(title, rows, cell) }
    }

    /// A column of numbers, in which an unknown one is left blank.
    pub fn figures<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> Option<String>) -> Self {
        Self { role: Role::Figures, ..Self::label(title, rows, |row| cell(row).unwrap_or_default()) }
    }
}

/// Makes a sentence of a clause.
pub(crate) fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
