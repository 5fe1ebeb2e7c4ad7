//! Draws a page as plain text, 100 columns wide.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, TableStyle};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter, fill};

use super::text::{caption, plain};
use crate::page::{Block, Page};
use crate::table::{Column, Role, Table};

const WIDTH: usize = 100;
/// A row that holds this keeps the place of a group's name, which is wider than a column. No other text can hold it.
const GROUP_MARK: &str = "\u{1}";

/// The page as plain text.
pub(crate) fn draw(page: &Page) -> String {
    let list = |items: &[String], mark: fn(usize) -> String| {
        items.iter().zip(1..).map(|(item, n)| paragraph(&mark(n), item)).collect::<Vec<_>>().join("\n")
    };
    let block = |block: &Block| match block {
        Block::Heading(text) => paragraph("== ", text),
        Block::Text(text) => paragraph("", text),
        Block::Table(table) => {
            caption(table).map(|caption| paragraph("== ", &caption) + "\n").unwrap_or_default() + &fitted(table)
        }
        Block::Bullets(items) => list(items, |_| "- ".into()),
        Block::Lines(lines) => lines.iter().map(|line| plain(line)).collect::<Vec<_>>().join("\n"),
        Block::Notes(notes) => list(notes, |n| format!("[{n}] ")),
    };
    page.blocks.iter().map(block).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn paragraph(mark: &str, text: &str) -> String {
    let indent = " ".repeat(mark.len());
    let options = Options::new(WIDTH).initial_indent(mark).subsequent_indent(&indent).break_words(false);
    // A command between backticks stays on one line if it can, so that it can be copied. So does a time.
    let whole = |(index, part): (usize, &str)| {
        if index % 2 == 1 && part.len() + 3 + mark.len() <= WIDTH { part.replace(' ', "\u{a0}") } else { part.into() }
    };
    let text = Vec::from_iter(plain(text).split('`').enumerate().map(whole)).join("`");
    let text = text.replace(" ms", "\u{a0}ms").replace(" µs", "\u{a0}µs");
    fill(&text, options.word_splitter(WordSplitter::NoHyphenation)).replace('\u{a0}', " ")
}

fn width(column: &Column) -> usize {
    column.title.lines().chain(column.cells.iter().map(String::as_str)).map(display_width).max().unwrap_or(0)
}

/// Narrows the gaps, and then joins the labels, until the table fits. What is still too wide wraps.
fn fitted(table: &Table) -> String {
    let fits = |gap: usize| table.columns.iter().map(|column| width(column) + gap).sum::<usize>() <= WIDTH + gap;
    let wraps = table.columns.iter().any(|column| column.role == Role::Words && width(column) > WIDTH / 5);
    if fits(2) {
        grid(table, 2)
    } else if fits(1) {
        grid(table, 1)
    } else if wraps {
        grid(table, 2)
    } else {
        grid(&table.with_one_label(), 1)
    }
}

fn grid(table: &Table, gap: u16) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(TableStyle::new().header_separator(LineStyle::none().fill('-')));
    grid.set_content_arrangement(ContentArrangement::Dynamic).set_width(WIDTH as u16);
    // Titles end on the line above the rule.
    let height = table.columns.iter().map(|column| column.title.lines().count()).max().unwrap_or(1);
    let lowered = |title: &str| "\n".repeat(height - title.lines().count().max(1)) + title;
    grid.set_header(table.columns.iter().map(|column| lowered(&column.title)));
    let mut groups = Vec::new();
    for (group, rows) in table.groups() {
        if !group.is_empty() {
            grid.add_row([GROUP_MARK]);
            groups.push(paragraph("", &format!("{group}:")));
        }
        grid.add_rows(rows.map(|row| table.entries(row).map(plain).collect::<Vec<_>>()));
    }
    // A name that is split cannot be copied or searched for, so labels stay whole while the words have room to wrap.
    let min_width =
        |column: &Column| if column.role == Role::Words { width(column).min(WIDTH / 10) } else { width(column) };
    let keeps_labels = table.columns.iter().map(|column| min_width(column) + usize::from(gap)).sum::<usize>() <= WIDTH;
    for (index, (drawn, column)) in grid.column_iter_mut().zip(&table.columns).enumerate() {
        drawn.set_padding((if index == 0 { 0 } else { gap }, 0));
        if column.is_numeric() {
            drawn.set_constraint(ColumnConstraint::ContentWidth).set_cell_alignment(CellAlignment::Right);
        } else if column.role == Role::Label && keeps_labels {
            drawn.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    let mut groups = groups.into_iter();
    let line = |line: &str| if line.contains(GROUP_MARK) { groups.next().unwrap_or_default() } else { line.into() };
    Vec::from_iter(grid.trim_fmt().lines().map(line)).join("\n")
}
