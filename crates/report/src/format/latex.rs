//! Draws a table as LaTeX that needs no package.

use super::text::plain;
use crate::table::{Column, Table};

/// A `tabular` environment, with its title and its notes as comments. `notes` are those of all tables.
pub(crate) fn tabular(table: &Table, notes: &[String]) -> String {
    let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
    let alignment: String = table.columns.iter().map(side).collect();
    let title = |column: &Column| {
        let lines = column.title.replace("-\n", "");
        let lines = Vec::from_iter(lines.lines().map(escape));
        match &lines[..] {
            [_, _, ..] => {
                format!("\\begin{{tabular}}[b]{{@{{}}{}@{{}}}}{}\\end{{tabular}}", side(column), lines.join(r"\\"))
            }
            _ => lines.concat(),
        }
    };
    let mut text = format!("% {}\n\\begin{{tabular}}{{{alignment}}}\n\\hline\n", plain(&table.title));
    text += &(line(table.columns.iter().map(title).collect()) + "\\hline\n");
    for (group, rows) in table.groups() {
        if !group.is_empty() {
            text +=
                &line(vec![format!("\\multicolumn{{{}}}{{l}}{{\\emph{{{}}}}}", table.columns.len(), escape(group))]);
        }
        text.extend(rows.map(|row| line(table.entries(row).map(escape).collect())));
    }
    text += "\\hline\n\\end{tabular}\n";
    text.extend(table.note_numbers().into_iter().map(|number| format!("% {number}: {}\n", plain(&notes[number - 1]))));
    text
}

fn side(column: &Column) -> char {
    if column.is_numeric() { 'r' } else { 'l' }
}

/// Text that LaTeX sets as it stands. A letter that pdfLaTeX's own fonts lack is given by its code point.
pub(crate) fn escape(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        // At the start of a row, these would be arguments of the line break before it.
        '[' | '*' => format!("{{{letter}}}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '`' => r"\texttt{\char18}".into(),
        '"' => r#"\texttt{\char34}"#.into(),
        '<' | '>' | '|' => format!("${letter}$"),
        '×' => r"$\times$".into(),
        '±' => r"$\pm$".into(),
        'µ' => r"$\mu$".into(),
        '–' => r"\textendash{}".into(),
        ' '..='~' | 'À'..='ÿ' if !"ÐðÞþ".contains(letter) => letter.into(),
        _ => format!("U+{:04X}", u32::from(letter)),
    };
    // Two hyphens would become a dash, and no longer begin a flag.
    plain(text).chars().map(escaped).collect::<String>().replace("--", "-{}-")
}
