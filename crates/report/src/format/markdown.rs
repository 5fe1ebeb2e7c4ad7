//! Draws a page as GitHub's Markdown.

use super::text::{caption, plain};
use crate::page::{Block, Page};
use crate::table::Table;

/// The page as Markdown.
pub(crate) fn draw(page: &Page) -> String {
    let lines = |lines: Vec<String>| lines.join("\n");
    let block = |block: &Block| match block {
        Block::Heading(text) => format!("### {}", escape(text)),
        Block::Text(text) => prose(text),
        Block::Table(table) => lines(table_lines(table)),
        Block::Bullets(items) => lines(items.iter().map(|item| format!("- {}", prose(item))).collect()),
        Block::Lines(all) => lines(all.iter().map(|line| format!("    {}", plain(line))).collect()),
        Block::Notes(notes) => lines(notes.iter().zip(1..).map(|(note, n)| format!("{n}. {}", prose(note))).collect()),
    };
    page.blocks.iter().map(block).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn table_lines(table: &Table) -> Vec<String> {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let mut lines = Vec::from_iter(caption(table).map(|caption| {
        format!(
            "**{}**
",
            escape(&caption)
        )
    }));
    lines.push(line(table.columns.iter().map(|column| escape(&column.title_line())).collect()));
    lines.push(line(
        table.columns.iter().map(|column| if column.is_numeric() { "---:" } else { "---" }.into()).collect(),
    ));
    for (group, rows) in table.groups() {
        if !group.is_empty() {
            lines.push(format!("| *{}* |{}", escape(group), " |".repeat(table.columns.len() - 1)));
        }
        lines.extend(rows.map(|row| line(table.entries(row).map(escape).collect())));
    }
    lines
}

/// What stands between backticks is a command or a flag, and becomes a code span, in which nothing is markup.
fn prose(text: &str) -> String {
    let parts: Vec<_> = text.split('`').collect();
    if parts.len() % 2 == 0 || text.contains("``") {
        return escape(text);
    }
    let part = |(index, part): (usize, &&str)| if index % 2 == 1 { format!("`{}`", plain(part)) } else { escape(part) };
    parts.iter().enumerate().map(part).collect()
}

fn escape(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>|&~#$".contains(c).then_some('\\').into_iter().chain([c]);
    plain(text).chars().flat_map(escaped).collect()
}
