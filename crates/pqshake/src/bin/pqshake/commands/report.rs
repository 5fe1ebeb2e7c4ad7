//! `report`: shows stored results again, and draws them.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command, value_parser};
use pqshake_analysis::source::Source;
use pqshake_plan::settings::Value;
use pqshake_report::{figures, latex};
use pqshake_results::units::plural;

use super::stored::{self, save};
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Examples:
  pqshake report pqshake-results/today
  pqshake report laptop server arm --out side-by-side
  pqshake report pqshake-results/today --figures paper/figures";

/// The command's arguments and help.
pub fn describe() -> Command {
    let figures = Arg::new("figures").long("figures").value_name("DIR").value_parser(value_parser!(PathBuf));
    Command::new("report")
        .about("Print stored results, and write their report.html")
        .arg(stored::folders())
        .args(flags::args(|key| ["out", "format", "details"].contains(&key.name)))
        .mut_arg("out", |arg| {
            arg.help("Where report.html goes [default: the folder of the run or study, or for several runs this one]")
        })
        .arg(figures.help("Also save each figure as SVG with its CSV, and each table as LaTeX").help_heading("Output"))
        .arg(super::raw_file::flag())
        .after_help(EXAMPLES)
}

/// Prints the named runs, and saves their HTML report and any figures.
pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let settings = flags::layer(matches)?;
    let (format, details) = (flags::format(&settings)?, settings.switch("details")?);
    let report = stored::named(matches)?;
    super::raw_file::save(matches, &report.sources)?;
    console::print(|out| report.write(format, details, out))?;
    let named: Vec<_> =
        matches.get_many::<PathBuf>("DIR").expect("it is required").map(|folder| stored::folder_of(folder)).collect();
    // The page of one step or shard does not replace that of the whole.
    let home = match (report.folder(), &named[..]) {
        (whole, _) if named.iter().any(|folder| whole.starts_with(folder)) => whole,
        (whole, [part]) if whole != "" && part.exists() => part,
        _ => "".as_ref(),
    };
    stored::save_report(&report, &settings.first("out").map_or(home.into(), Value::path))?;
    matches.get_one::<PathBuf>("figures").map_or(Ok(()), |folder| save_figures(&report.sources, folder))
}

fn save_figures(sources: &[Source], folder: &Path) -> Result<(), Failure> {
    let (figures, tables) = (figures::of(sources), latex(sources));
    for figure in &figures {
        let mut data = Vec::new();
        figure.write_csv(&mut data).map_err(Failure::failed)?;
        save(&folder.join(format!("{}.csv", figure.name)), &data)?;
        save(&folder.join(format!("{}.svg", figure.name)), figure.svg().as_bytes())?;
    }
    for (table, number) in tables.iter().zip(1..) {
        save(&folder.join(format!("table-{number}.tex")), table.as_bytes())?;
    }
    let (figures, tables) = (plural(figures.len() as u64, "figure"), plural(tables.len() as u64, "table"));
    console::say("figures", format!("{figures} and {tables} in {}", folder.display()));
    Ok(())
}
