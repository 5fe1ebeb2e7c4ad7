//! `report`: shows stored results again, and draws them.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};
use pqshake_plan::settings::Value;
use pqshake_report::Selection;

use super::{figures, raw_file, stored};
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Examples:
  pqshake report pqshake-results/today
  pqshake report laptop server arm --out side-by-side
  pqshake report pqshake-results/today --figures paper --figure-width 3.3in --figure-format pdf
  pqshake report pqshake-results/today --columns median-ms,vs-baseline,server-bytes
  pqshake report pqshake-results/today --raw samples.csv";

/// The command's arguments and help.
pub fn describe() -> Command {
    let columns =
        Arg::new("columns").long("columns").value_name("NAMES").value_delimiter(',').action(ArgAction::Append);
    Command::new("report")
        .about("Print stored results, and write their report.html")
        .arg(stored::folders())
        .args(flags::args(|key| ["out", "format", "details"].contains(&key.name)))
        .mut_arg("out", |arg| {
            arg.help("Where report.html goes [default: the folder of the run or study; for several runs, the current folder]")
        })
        .arg(columns.help_heading("Output").help(
            "Show only these columns in the printed and the LaTeX tables, such as median-ms,vs-baseline; an unknown name \
             lists them all",
        ))
        .arg(raw_file::flag())
        .args(figures::flags())
        .after_help(EXAMPLES)
}

/// Prints the named runs, and saves their HTML report and any figures.
pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let settings = flags::layer(matches)?;
    let (format, details) = (flags::format(&settings)?, settings.switch("details")?);
    let selection =
        Selection { details, columns: matches.get_many("columns").into_iter().flatten().cloned().collect() };
    if format.is_for_scripts() && !selection.columns.is_empty() && !matches.contains_id("figures") {
        return Err(Failure::input("--columns: JSON and CSV always have every field; leave out --columns or --format"));
    }
    let report = stored::named(matches)?;
    report.check(&selection).map_err(|error| Failure::input(format!("--columns: {error}")))?;
    raw_file::save(matches, &report.sources)?;
    console::print(|out| report.write(format, &selection, out))?;
    let named: Vec<_> =
        matches.get_many::<PathBuf>("DIR").expect("it is required").map(|folder| stored::folder_of(folder)).collect();
    // The page of one step or shard does not replace that of the whole.
    let home = match (report.folder(), &named[..]) {
        (whole, _) if named.iter().any(|folder| whole.starts_with(folder)) => whole,
        (whole, [part]) if whole != "" && part.exists() => part,
        _ => "".as_ref(),
    };
    stored::save_report(&report, &settings.first("out").map_or(home.into(), Value::path))?;
    figures::save(matches, &report, selection)?;
    // The process ends next, and freeing a million samples one by one takes a second.
    std::mem::forget(report);
    Ok(())
}
