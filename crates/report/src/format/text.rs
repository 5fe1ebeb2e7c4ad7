//! The text that all formats share. That from users and servers is made safe to print.

use crate::prose::joined;
use crate::table::Table;

/// A table's title, with the numbers of the notes that hold for all its rows; `None` if it has neither.
pub(super) fn caption(table: &Table) -> Option<String> {
    let marks = if table.marks.is_empty() { String::new() } else { format!("[{}]", table.marks) };
    Some(joined([&table.title, &marks], " ")).filter(|caption| !caption.is_empty())
}

/// Spells out the characters that would command a terminal, break a line or turn its direction.
pub fn plain(text: &str) -> String {
    let acts = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.into() }).collect()
}
