//! Draws a page as GitHub's Markdown.

use super::text::plain;
use crate::page::{Block, Page, Role, Table};

/// The page as Markdown.
pub(super) fn draw(page: &Page) -> String {
    let lines = |lines: Vec<String>| lines.join("\n");
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("### {}", escape(text)),
        Block::Text(text) => escape(text),
        Block::Table(table) => lines(table_lines(table)),
        Block::Bullets(items) => lines(items.iter().map(|item| format!("- {}", escape(item))).collect()),
        Block::Lines(all) => lines(all.iter().map(|line| format!("    {}", plain(line))).collect()),
        Block::Notes(notes) => lines(notes.iter().zip(1..).map(|(note, n)| format!("{n}. {}", escape(note))).collect()),
    };
    page.blocks.iter().map(block).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn table_lines(table: &Table) -> Vec<String> {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let titles = table.columns.iter().map(|column| column.title_line());
    let rules = table.columns.iter().map(|column| if column.role == Role::Figures { "---:" } else { "---" }.into());
    let rows = table.rows().map(|row| line(row.map(escape).collect()));
    [line(titles.collect()), line(rules.collect())].into_iter().chain(rows).collect()
}

fn escape(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>|&~#$".contains(c).then_some('\\').into_iter().chain([c]);
    plain(text).chars().flat_map(escaped).collect()
}
