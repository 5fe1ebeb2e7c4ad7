//! `report --figures`: saves figures and tables for a paper.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};
use pqshake_report::paper::{self, FigureFormat, Options};
use pqshake_report::{Report, Selection};
use pqshake_results::quantities;
use pqshake_results::units::plural;

use super::stored;
use crate::console;
use crate::failure::Failure;

/// The flag that names the folder, and those that say what goes into it.
pub fn flags() -> [Arg; 3] {
    let flag = |name: &'static str, value| Arg::new(name).long(name).value_name(value).help_heading("For a paper");
    [
        flag("figures", "DIR")
            .value_parser(value_parser!(PathBuf))
            .help("Also save each figure with its CSV, each table as LaTeX, and report.tex, which holds them all"),
        flag("figure-format", "FORMATS")
            .requires("figures")
            .value_delimiter(',')
            .action(ArgAction::Append)
            .value_parser(|name: &str| FigureFormat::named(name).map_err(|error| error.to_string()))
            .help("svg, pdf or png; give several with commas [default: svg]"),
        flag("figure-width", "LENGTH").requires("figures").value_parser(quantities::figure_width_in).help(
            "The width of each figure, such as 3.3in, 85mm or 240pt; its text is 8 pt at any width [default: 7in]",
        ),
    ]
}

/// Saves the files, if a folder was named.
pub fn save(matches: &ArgMatches, report: &Report, selection: Selection) -> Result<(), Failure> {
    let Some(folder) = matches.get_one::<PathBuf>("figures") else { return Ok(()) };
    let formats = matches.get_many("figure-format").map_or(vec![FigureFormat::Svg], |all| all.copied().collect());
    let options = Options { width_in: matches.get_one("figure-width").copied(), formats, selection };
    let [figures, tables] = paper::save_all(report, &options, |name, bytes| stored::save(&folder.join(name), bytes))?;
    let (figures, tables) = (plural(figures as u64, "figure"), plural(tables as u64, "table"));
    console::say("figures", format!("{figures} and {tables} in {}", folder.display()));
    Ok(())
}
