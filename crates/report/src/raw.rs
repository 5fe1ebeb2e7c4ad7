//! The raw CSV: one row for each stored sample, with the configuration that it is a sample of.

mod fields;

use std::io::{self, Write};

use csv::ByteRecord;
use pqshake_analysis::group::distinct;
use pqshake_analysis::source::Source;
use pqshake_analysis::summary::Summary;
use pqshake_results::axes::Axes;
use serde_json::{Value, json, to_value};

use crate::columns::{Columns, Row};
use crate::format::csv::{field, find};
use fields::{Attempt, Bucket, Call, Field, Handshake, RawRow};

/// The columns that join a row to the JSON of `report`.
const RESULT_COLUMNS: [&str; 5] = ["result", "run", "machine", "command", "step"];

/// The fields of a result of `primitives` or `timing` that say what was timed.
const OPERATION_COLUMNS: [&str; 6] = ["algorithm", "standing", "stack", "impl", "implementation", "operation"];

impl Row for Axes {
    const RELEASED: &[(&str, &str)] = &[];
}

/// Writes the samples of these runs, and returns the number of rows. The columns depend only on which commands made
/// the runs. No row is kept in memory once it is written.
pub fn write(sources: &[Source], out: &mut dyn Write) -> io::Result<u64> {
    let (labels, measures): (Vec<_>, Vec<_>) = sources.iter().map(|source| columns(&source.summary)).unzip();
    let labels = distinct(RESULT_COLUMNS.map(String::from).into_iter().chain(labels.concat()));
    let measures = distinct(measures.concat());
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
    let names = labels.iter().map(String::as_str).chain(measures.iter().copied());
    writer.write_record(names.map(|path| path.replace('.', "_")))?;

    let (mut table, mut result) = (RawTable { writer, labels, measures, rows: 0 }, 0);
    for (number, source @ Source { run, summary, .. }) in sources.iter().enumerate() {
        for index in 0..run.cells.len() + run.primitives.len() {
            let mut labels = configuration(summary, index)?;
            (labels["result"], labels["run"]) = (json!(result), json!(number));
            (labels["machine"], labels["command"]) = (json!(source.label), json!(summary.command()));
            if let Some(step) = &source.plan().step {
                labels["step"] = json!(step);
            }
            match summary {
                Summary::Handshakes(results) => {
                    table.add(&labels, Attempt::all(&results[index].cell, &run.cells[index]))
                }
                Summary::Primitives(_) | Summary::Leaks(_) => table.add(&labels, Call::all(&run.primitives[index])),
                Summary::Memory(_) => table.add(&labels, run.cells[index].footprints.iter().map(Handshake)),
                Summary::Load(_) => table.add(&labels, Bucket::all(&run.cells[index])),
            }?;
            result += 1;
        }
    }
    table.writer.flush()?;
    Ok(table.rows)
}

/// The JSON paths of the columns that describe a run's configurations, and the names of those for its samples.
fn columns(summary: &Summary) -> (Vec<String>, Vec<&'static str>) {
    fn names<R: RawRow>() -> Vec<&'static str> {
        R::columns().into_iter().map(|(name, _)| name).collect()
    }
    let (axes, operation) = (|| Columns::of::<Axes>().paths(), OPERATION_COLUMNS.map(String::from).to_vec());
    match summary {
        Summary::Handshakes(_) => (axes(), names::<Attempt>()),
        Summary::Primitives(_) => (operation, names::<Call>()),
        Summary::Leaks(_) => ([operation, vec!["contrast".into()]].concat(), names::<Call>()),
        Summary::Memory(_) => (axes(), names::<Handshake>()),
        Summary::Load(_) => (axes(), names::<Bucket>()),
    }
}

/// What the result with this index measured, as a JSON object.
fn configuration(summary: &Summary, index: usize) -> serde_json::Result<Value> {
    match summary {
        Summary::Handshakes(results) => to_value(&results[index].axes),
        Summary::Primitives(results) => to_value(&results[index].subject),
        Summary::Leaks(results) => to_value(&results[index]),
        Summary::Memory(results) => to_value(&results[index].axes),
        Summary::Load(results) => to_value(&results[index].axes),
    }
}

/// A CSV whose header has been written.
struct RawTable<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    /// The first columns, which are the same in all rows of a result.
    labels: Vec<String>,
    /// The other columns.
    measures: Vec<&'static str>,
    rows: u64,
}

impl RawTable<'_> {
    /// Writes the rows of one result. Its labels are made text once.
    fn add<R: RawRow>(&mut self, labels: &Value, rows: impl Iterator<Item = R>) -> io::Result<()> {
        let mut record: ByteRecord = self.labels.iter().map(|path| field(&find(labels, path))).collect();
        let known = R::columns();
        let reader = |wanted: &&str| known.iter().find(|(name, _)| name == wanted).map(|&(_, read)| read);
        let (readers, mut text) = (Vec::from_iter(self.measures.iter().map(reader)), Vec::new());
        for row in rows {
            record.truncate(self.labels.len());
            for read in &readers {
                text.clear();
                match read.map_or(Field::Blank, |read| read(&row)) {
                    Field::Blank => {}
                    Field::Whole(number) => write!(text, "{number}")?,
                    Field::Decimal(number) => write!(text, "{number}")?,
                    Field::Other(value) => text.extend(field(&value).bytes()),
                }
                record.push_field(&text);
            }
            self.writer.write_byte_record(&record)?;
            self.rows += 1;
        }
        Ok(())
    }
}
