//! Tests that text from users and servers stays text in every format.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::table::Column;

fn drawn(format: Format, text: &str) -> String {
    let page = || {
        let mut page = Page::default();
        page.heading(text);
        let rows = [text];
        page.table(vec![
            Column::label("name", &rows, |row| format!("a{row}")),
            Column::figures("ms", &rows, |_| Some("1.50".into())),
        ]);
        page
    };
    let results = [json!({"name": text, "time": {"ms": -1.5, "ci": null}})];
    let mut out = Vec::new();
    let output = Output { environment: &Environment::default(), results: &results, columns: Vec::new(), page: &page };
    output.write(format, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn a_formula_is_text_in_csv_and_a_negative_number_is_a_number() {
    assert_eq!(drawn(Format::Csv, "=1+1"), "name,time_ms,time_ci\n'=1+1,-1.5,\n");
}

#[test]
fn markup_is_text_in_markdown() {
    let page = drawn(Format::Markdown, "<b>|[x](y)");
    assert!(page.ends_with("| name | ms |\n| --- | ---: |\n| a\\<b\\>\\|\\[x\\](y) | 1.50 |\n"), "{page}");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_commands_a_terminal_or_changes_the_shape_of_an_export(text in "(?s)[\\x00-\\x7f\\x{9b}\\x{202e}é]{0,40}") {
        for format in [Format::Table, Format::Markdown, Format::Csv] {
            let page = drawn(format, &text);
            prop_assert_eq!(page.chars().find(|&c| c != '\n' && (c.is_control() || c == '\u{202e}')), None);
        }
        prop_assert_eq!(drawn(Format::Markdown, &text).lines().count(), 5);
        let export = drawn(Format::Csv, &text);
        let rows: Vec<_> = ::csv::Reader::from_reader(export.as_bytes()).records().map(Result::unwrap).collect();
        prop_assert_eq!((rows.len(), &rows[0][1]), (1, "-1.5"));
        let document: Value = serde_json::from_str(&drawn(Format::Json, &text)).unwrap();
        prop_assert_eq!(&document["results"][0]["name"], &json!(text));
    }
}
