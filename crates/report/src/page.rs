//! What a command shows to people, apart from how it is drawn.

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub enum Block {
    Heading(String),
    Text(String),
    Table(Table),
    Bullets(Vec<String>),
    /// Numbered from 1, as tables refer to them.
    Notes(Vec<String>),
    /// To be copied, so never wrapped.
    Lines(Vec<String>),
}

impl Page {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    pub(crate) fn conclude(&mut self, findings: Vec<String>) {
        if !findings.is_empty() {
            self.heading("What it means");
            self.blocks.push(Block::Bullets(findings));
        }
    }

    /// A column with nothing in it is left out.
    pub fn table(&mut self, mut columns: Vec<Column>) {
        columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
        if !columns.is_empty() {
            self.blocks.push(Block::Table(Table { columns }));
        }
    }
}

#[derive(Clone, Debug)]
pub struct Table {
    pub columns: Vec<Column>,
}

impl Table {
    pub(crate) fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        let length = self.columns.first().map_or(0, |column| column.cells.len());
        (0..length).map(|row| self.columns.iter().map(move |column| column.cells[row].as_str()))
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    /// A terminal breaks it where it has a newline.
    pub(crate) title: String,
    pub(crate) role: Role,
    pub(crate) cells: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Part of a row's name. A narrow page joins these into one column.
    Label,
    /// May wrap.
    Words,
    /// Aligned right, and never wrapped.
    Figures,
}

impl Column {
    pub fn label<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> String) -> Self {
        Self { title: title.into(), role: Role::Label, cells: rows.iter().map(cell).collect() }
    }

    pub(crate) fn title_line(&self) -> String {
        self.title.replace('\n', " ").trim().into()
    }

    pub fn words<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> String) -> Self {
        Self { role: Role::Words, ..Self::label(title, rows, cell) }
    }

    /// An unknown figure is left blank.
    pub fn figures<R>(title: &str, rows: &[R], cell: impl Fn(&R) -> Option<String>) -> Self {
        Self { role: Role::Figures, ..Self::label(title, rows, |row| cell(row).unwrap_or_default()) }
    }
}

/// Makes a sentence of a clause.
pub(crate) fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
