//! One row for each result, with the JSON's fields as columns.

use std::io::{self, Write};

use pqshake_results::axes::Axes;
use serde::Serialize;
use serde_json::Value;

use super::text::plain;

/// Writes the results with these columns, or with one for each field if there are none. A column's path has dots
/// between its steps, and its name has underscores. `low` and `high` step into an interval, and any other name into
/// each item of a list. The columns of axes that are newer than the first release go last.
pub(crate) fn write<T: Serialize>(results: &[T], columns: &[String], out: &mut dyn Write) -> io::Result<()> {
    let rows = || results.iter().map(serde_json::to_value);
    let mut paths = columns.to_vec();
    if paths.is_empty() {
        for row in rows() {
            add_paths("", &row?, &mut paths);
        }
    }
    Axes::move_new_columns_last(&mut paths);
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(paths.iter().map(|path| path.replace('.', "_")))?;
    for row in rows() {
        let row = row?;
        writer.write_record(paths.iter().map(|path| field(&find(&row, path))))?;
    }
    writer.flush()
}

fn add_paths(path: &str, value: &Value, paths: &mut Vec<String>) {
    match value.as_object() {
        Some(fields) => {
            for (name, value) in fields {
                add_paths(format!("{path}.{name}").trim_start_matches('.'), value, paths);
            }
        }
        None if paths.iter().any(|known| known == path) => {}
        None => paths.push(path.into()),
    }
}

/// The value at a path with dots between its steps, or null.
pub(crate) fn find(value: &Value, path: &str) -> Value {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match (name, value) {
        ("", _) => value.clone(),
        ("low", _) => find(&value[0], rest),
        ("high", _) => find(&value[1], rest),
        (_, Value::Array(items)) => items.iter().map(|item| find(item, path)).collect(),
        _ => find(&value[name], rest),
    }
}

/// The text of a value. An apostrophe keeps a spreadsheet from taking text for a formula.
pub(crate) fn field(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{}", plain(text)),
        Value::String(text) => plain(text),
        Value::Array(items) => items.iter().map(field).collect::<Vec<_>>().join("; "),
        other => plain(&other.to_string()),
    }
}
