//! What a command shows to people, apart from how it is drawn.

use crate::table::{Column, Table};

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

    /// Adds a bulleted list, unless it is empty.
    pub(crate) fn bullets(&mut self, items: Vec<String>) {
        if !items.is_empty() {
            self.blocks.push(Block::Bullets(items));
        }
    }

    /// Adds the footnotes, unless there are none.
    pub(crate) fn notes(&mut self, notes: Vec<String>) {
        if !notes.is_empty() {
            self.blocks.push(Block::Notes(notes));
        }
    }

    /// Adds a table, without the columns that have nothing in them.
    pub fn table(&mut self, columns: Vec<Column>) {
        let table = Table::new("", columns);
        if !table.columns.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }
}
