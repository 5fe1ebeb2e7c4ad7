//! Draws a table as LaTeX that needs no package.

use super::text::plain;
use crate::page::{Role, Table};

/// A `tabular` environment, with the heading and the notes as comments.
pub(crate) fn draw(heading: &str, table: &Table, notes: &[String]) -> String {
    let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
    let alignment: String =
        table.columns.iter().map(|column| if column.role == Role::Figures { 'r' } else { 'l' }).collect();
    let titles = line(table.columns.iter().map(|column| escape(&column.title_line())).collect());
    let rows: String = table.rows().map(|row| line(row.map(escape).collect())).collect();
    let notes: String = notes.iter().zip(1..).map(|(note, number)| format!("% {number}: {}\n", plain(note))).collect();
    format!(
        "% {}\n\\begin{{tabular}}{{{alignment}}}\n\\hline\n{titles}\\hline\n{rows}\\hline\n\\end{{tabular}}\n{notes}",
        plain(heading)
    )
}

fn escape(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        // At the start of a row, these would be arguments of the line break before it.
        '[' | '*' => format!("{{{letter}}}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${letter}$"),
        '×' => r"$\times$".into(),
        '±' => r"$\pm$".into(),
        'µ' => r"$\mu$".into(),
        _ => letter.into(),
    };
    plain(text).chars().map(escaped).collect()
}
