//! The file that `report --raw` names.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};
use pqshake_analysis::source::Source;
use pqshake_results::FILE_NAME;
use pqshake_results::units::plural;

use super::stored::save_with;
use crate::console;
use crate::failure::Failure;

/// How every file of results begins.
const START_OF_RESULTS: &[u8] = br#"{"kind":"run""#;

/// The flag and its help.
pub fn flag() -> Arg {
    let flag = Arg::new("raw").long("raw").value_name("FILE.csv").value_parser(value_parser!(PathBuf));
    flag.help("Also save a CSV with one row for each sample, for R or pandas").help_heading("Output")
}

/// Saves the samples of these runs, if the flag was given.
pub fn save(matches: &ArgMatches, sources: &[Source]) -> Result<(), Failure> {
    let Some(file) = matches.get_one::<PathBuf>("raw") else { return Ok(()) };
    if let Some(why) = why_not_replaced(file) {
        return Err(Failure::input(format!("--raw: {} {why}; give a name such as samples.csv", file.display())));
    }
    let rows = save_with(file, |out| pqshake_report::raw::write(sources, out))?;
    console::say("raw", format!("{} in {}", plural(rows, "row"), file.display()));
    Ok(())
}

/// Why the CSV may not take the place of what is at this path.
fn why_not_replaced(file: &Path) -> Option<&'static str> {
    if file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME)) {
        return Some("is the name of stored results, which are never overwritten");
    }
    if !fs::symlink_metadata(file).ok()?.is_file() {
        return Some("is a folder, a link or a device, and not a regular file");
    }
    // A results.jsonl may be a link to a file of another name.
    let mut start = [0; START_OF_RESULTS.len()];
    File::open(file).ok()?.read_exact(&mut start).ok()?;
    (start == START_OF_RESULTS).then_some("holds stored results, which are never overwritten")
}
