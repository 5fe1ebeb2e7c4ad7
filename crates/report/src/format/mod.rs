//! The output formats. In each of them, text from users and servers stays text.

pub(crate) mod csv;
pub(crate) mod latex;
mod markdown;
mod terminal;

use std::io::{self, Write};

use pqshake_catalogue::{UnknownName, choose};
use pqshake_results::Environment;
use serde::Serialize;

use crate::Page;

/// The version of the JSON document. Fields are only ever added to it.
const JSON_FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
}

impl Format {
    pub fn named(name: &str) -> Result<Self, UnknownName> {
        let formats = [("table", Self::Table), ("json", Self::Json), ("csv", Self::Csv), ("markdown", Self::Markdown)];
        choose("format", name, formats)
    }

    pub fn is_for_scripts(self) -> bool {
        matches!(self, Self::Json | Self::Csv)
    }
}

/// What a command has to say, as records for scripts and as a page for people.
pub struct Output<'a, T> {
    pub environment: &'a Environment,
    pub results: &'a [T],
    /// The paths of the CSV's columns. With none, it has one for each field that occurs.
    pub columns: Vec<String>,
    pub page: &'a dyn Fn() -> Page,
}

impl<T: Serialize> Output<'_, T> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        self.write_with(&[], format, out)
    }

    /// `environments` are those of the runs that the results come from, where there can be several.
    pub(crate) fn write_with(
        &self,
        environments: &[&Environment],
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        #[derive(Serialize)]
        struct Document<'a, T> {
            format: u32,
            environment: &'a Environment,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            environments: &'a [&'a Environment],
            results: &'a [T],
        }

        match format {
            Format::Table => out.write_all(terminal::draw(&(self.page)()).as_bytes()),
            Format::Markdown => out.write_all(markdown::draw(&(self.page)()).as_bytes()),
            Format::Csv => csv::write(self.results, &self.columns, out),
            Format::Json => {
                let document = Document {
                    format: JSON_FORMAT,
                    environment: self.environment,
                    environments,
                    results: self.results,
                };
                serde_json::to_writer_pretty(&mut *out, &document)?;
                writeln!(out)
            }
        }
    }
}

/// Spells out the characters that would command a terminal, break a line or turn its direction.
pub fn plain(text: &str) -> String {
    let acts = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

#[cfg(test)]
mod tests;
