//! Draws text, lists and tables as HTML.

use maud::{Markup, html};

use super::filters::Filters;
use crate::format::plain;
use crate::page::Block;
use crate::table::{Role, Table};

/// What stands between backticks is a command or a flag.
pub(super) fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in plain(text).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A bulleted list, unless it is empty.
pub(super) fn bullets(items: &[String]) -> Markup {
    html! { @if !items.is_empty() { ul { @for item in items { li { (prose(item)) } } } } }
}

/// Any block. Its headings are of the lowest level.
pub(super) fn block(block: &Block, filters: &Filters) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => p { strong { (plain(text)) } },
            Block::Text(text) => p { (prose(text)) },
            Block::Table(shown) => (table(shown, filters)),
            Block::Bullets(items) | Block::Notes(items) => (bullets(items)),
            Block::Lines(lines) => pre { @for line in lines { (plain(line)) "\n" } },
        }
    }
}

/// A link to each of the notes with these numbers.
fn note_links(marks: &str) -> Markup {
    html! { @for number in marks.split_terminator(',') { a.note href={ "#note-" (number) } { (number) } " " } }
}

/// A table whose first column names its rows. That column and the header stay in view as it scrolls.
pub(super) fn table(table: &Table, filters: &Filters) -> Markup {
    let (table, title) = (table.with_one_label(), plain(&table.title));
    let (width, class) = (table.columns.len(), |index: usize| (!table.columns[index].is_numeric()).then_some("words"));
    html! {
        div.table {
            p.title { strong { (title) } @if !table.marks.is_empty() { span.aside { " Notes on every row: " (note_links(&table.marks)) } } }
            div.scroll tabindex="0" role="group" aria-label=(title) { table {
                thead {
                    tr.filter hidden { td colspan=(width) {} }
                    tr { @for (index, column) in table.columns.iter().enumerate() {
                        th scope="col" class=[class(index)] { button type="button" { (plain(&column.title_line())) } }
                    } }
                }
                @for (group, rows) in table.groups() { tbody {
                    @if !group.is_empty() { tr.group { th scope="rowgroup" colspan=(width) { span { (plain(group)) } } } }
                    @for row in rows { tr data-tags=(filters.numbers(&table.rows[row].tags)) {
                        @for (index, entry) in table.entries(row).enumerate() {
                            @if index == 0 { th scope="row" class=[class(index)] { span { (plain(entry)) } } }
                            @else if table.columns[index].role == Role::Notes { td { (note_links(entry)) } }
                            @else { td class=[class(index)] { (plain(entry)) } }
                        }
                    } }
                } }
            } }
        }
    }
}
