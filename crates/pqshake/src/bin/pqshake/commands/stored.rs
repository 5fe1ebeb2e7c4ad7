//! Reads the runs that a command names, and writes what is made of them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};
use pqshake_report::Source;
use pqshake_results::{FILE_NAME, FileError, Run};

use crate::console;
use crate::failure::Failure;

pub const REPORT_FILE: &str = "report.html";

pub fn folders() -> Arg {
    let help = "The output folder of a run, or a folder that holds several";
    Arg::new("DIR").required(true).num_args(1..).value_parser(value_parser!(PathBuf)).help(help)
}

/// There is at least one, and none twice.
pub fn sources(matches: &ArgMatches) -> Result<Vec<Source>, Failure> {
    let (mut runs, mut seen) = (Vec::new(), HashSet::new());
    for named in matches.get_many::<PathBuf>("DIR").expect("it is required") {
        let inside = fs::read_dir(named).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut folders: Vec<_> =
            inside.filter(|folder| fs::metadata(folder.join(FILE_NAME)).is_ok_and(|file| file.len() > 0)).collect();
        folders.sort();
        if folders.is_empty() || named.join(FILE_NAME).exists() {
            folders = vec![named.clone()];
        }
        for (folder, run) in folders.iter().map(|folder| read(folder)).collect::<Result<Vec<_>, _>>()? {
            runs.extend(seen.insert(folder.canonicalize().unwrap_or(folder.clone())).then_some((folder, run)));
        }
    }
    Ok(Source::all(runs))
}

/// The file may stand for its folder.
pub fn read(named: &Path) -> Result<(PathBuf, Run), Failure> {
    let folder = if named.ends_with(FILE_NAME) { named.with_file_name(".") } else { named.into() };
    match pqshake_results::read(&folder) {
        Ok(run) => Ok((folder.components().collect(), run)),
        Err(error @ FileError::Read { .. }) => Err(Failure::input(format!("{error}; give the output folder of a run"))),
        Err(error) => Err(Failure::input(error)),
    }
}

/// It is made from the results alone, so an older one gives way.
pub fn save(file: &Path, contents: &[u8]) -> Result<(), Failure> {
    let written = fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| fs::write(file, contents));
    written.map_err(|error| {
        Failure::failed(format!("cannot write {}: {error}; check the path and the disk", file.display()))
    })
}

pub fn save_report(sources: &[Source], folder: &Path) -> Result<(), Failure> {
    let file = folder.join(REPORT_FILE);
    save(&file, pqshake_report::html(sources).as_bytes()).map(|()| console::say("report", file.display()))
}
