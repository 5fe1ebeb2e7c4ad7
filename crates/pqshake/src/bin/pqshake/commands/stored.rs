//! Reads the runs that a command names, and writes what is made of them.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};
use pqshake_analysis::source::{AdviseStep, Source};
use pqshake_report::Report;
use pqshake_results::{FILE_NAME, FileError, Run};

use super::new_file::temporary_beside;
use super::{policy, shard_folders};
use crate::console;
use crate::failure::Failure;

/// The name of the HTML report in an output folder.
pub const REPORT_FILE: &str = "report.html";

/// The name of an assessment's one page in its output folder.
const SUMMARY_FILE: &str = "summary.md";

/// How far below a named folder runs are looked for: down to the steps of the shards of one of several studies.
const MAX_DEPTH: usize = 3;

/// The positional argument that names output folders.
pub fn folders() -> Arg {
    let help = "The output folder of a run or a study, or a folder that holds several";
    Arg::new("DIR").required(true).num_args(1..).value_parser(value_parser!(PathBuf)).help(help)
}

/// The folder itself if it has the file, or else those below it that do.
pub fn holding(file: &str, folder: &Path) -> Vec<PathBuf> {
    fn walk(file: &str, folder: &Path, depth: usize) -> Vec<PathBuf> {
        if folder.join(file).exists() {
            return vec![folder.into()];
        }
        if depth == 0 {
            return Vec::new();
        }
        let mut inside: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        inside.sort();
        inside.iter().flat_map(|folder| walk(file, folder, depth - 1)).collect()
    }
    walk(file, folder, MAX_DEPTH)
}

/// Reads the runs and the policies in the folders of that argument.
pub fn named(matches: &ArgMatches) -> Result<Report, Failure> {
    let sources = sources(matches.get_many("DIR").expect("it is required"))?;
    let named = matches.get_many::<PathBuf>("DIR").expect("it is required");
    Ok(Report { policies: policies(named.map(PathBuf::as_path), &sources)?, sources })
}

/// Reads a folder that must hold one run, or the shards of one.
pub fn one(named: &PathBuf) -> Result<Source, Failure> {
    match <[Source; 1]>::try_from(sources([named].into_iter())?) {
        Ok([source]) => Ok(source),
        Err(all) => Err(Failure::input(format!(
            "{} holds {} runs; name one, such as {}",
            named.display(),
            all.len(),
            all[0].folder.display()
        ))),
    }
}

/// Reads and merges the runs in these folders. There is at least one, and none twice.
fn sources<'a>(named: impl Iterator<Item = &'a PathBuf>) -> Result<Vec<Source>, Failure> {
    let (mut runs, mut seen) = (Vec::new(), HashSet::new());
    for named in named {
        let named = folder_of(named);
        let mut folders = if named.exists() { holding(FILE_NAME, &named) } else { in_shards(&named) };
        folders.retain(|folder| fs::metadata(folder.join(FILE_NAME)).is_ok_and(|file| file.len() > 0));
        if folders.is_empty() {
            folders.push(named);
        }
        for folder in folders.iter().filter(|folder| seen.insert(folder.canonicalize().unwrap_or(folder.into()))) {
            runs.push((folder.components().collect(), read(folder)?));
        }
    }
    let sources = Source::merged(runs);
    if sources.is_empty() {
        return Err(Failure::input("these shards had nothing to measure; name the folder that holds all of them"));
    }
    for gap in sources.iter().flat_map(|source| &source.gaps) {
        console::say("warning", gap);
    }
    Ok(sources)
}

/// The folder that a path names, which may be the path of its results file.
pub fn folder_of(named: &Path) -> PathBuf {
    if named.ends_with(FILE_NAME) { named.with_file_name(".") } else { named.into() }
}

/// `DIR/STEP` stands for that step in each shard of `DIR`.
fn in_shards(step: &Path) -> Vec<PathBuf> {
    let shards = shard_folders::shares_in(&step.with_file_name(".")).map(|(folder, _)| folder);
    let mut folders: Vec<_> = shards.filter_map(|shard| Some(shard.join(step.file_name()?))).collect();
    folders.retain(|folder| folder.join(FILE_NAME).exists());
    folders
}

fn read(folder: &Path) -> Result<Run, Failure> {
    let run = pqshake_results::read(folder).map_err(|error| match error {
        FileError::Read { .. } => Failure::input(format!("{error}; give the output folder of a run")),
        _ => Failure::input(error),
    })?;
    for dropped in &run.dropped {
        console::say("warning", format!("{}: {dropped}", folder.display()));
    }
    Ok(run)
}

/// The `advise` steps in these folders, each once, with their verdicts on `sources`.
pub fn policies<'a>(named: impl Iterator<Item = &'a Path>, sources: &[Source]) -> Result<Vec<AdviseStep>, Failure> {
    let (mut all, plans) = (Vec::<AdviseStep>::new(), sources.iter().map(Source::plan));
    let named = named.filter(|_| plans.clone().any(|plan| plan.step.is_some()));
    for folder in named.flat_map(|named| holding(policy::FILE_NAME, named)) {
        let (file, name) = (folder.join(policy::FILE_NAME), folder.file_name().unwrap_or_default());
        let text = policy::text(&file, &file).map_err(Failure::input)?;
        let name = name.to_string_lossy().split_once('-').map(|(_, step)| step.to_owned()).unwrap_or_default();
        // Its study is the nearest folder above it that has steps.
        let step_of = |study: &Path| {
            let is_in = |source: &&Source| source.folder.parent() == Some(study);
            sources.iter().filter(is_in).map(Source::plan).find(|plan| plan.step.is_some())
        };
        let Some(plan) = folder.ancestors().find_map(step_of) else { continue };
        let policy = policy::parse(&text, &file, plans.clone())?;
        if !all.iter().any(|step| step.name == name && step.policy == policy && step.title == plan.title) {
            all.push(AdviseStep::new(name, policy, plan.title.clone(), sources));
        }
    }
    Ok(all)
}

/// Writes a file that is made from the results alone. It replaces an older one, but only once it is whole.
pub fn save(file: &Path, contents: &[u8]) -> Result<(), Failure> {
    save_with(file, |out| out.write_all(contents))
}

/// Like [`save`], for contents that are too large to hold in memory. `write` gets the file without a buffer.
pub fn save_with<T>(file: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T, Failure> {
    let written = fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| {
        let mut temporary = temporary_beside(file)?;
        let outcome = write(temporary.as_file_mut())?;
        temporary.persist(file)?;
        Ok(outcome)
    });
    written.map_err(|error| {
        Failure::failed(format!("cannot write {}: {error}; check the path and the disk", file.display()))
    })
}

/// Saves the HTML report in this folder, with the summary of an assessment, and says where.
pub fn save_report(report: &Report, folder: &Path) -> Result<(), Failure> {
    let file = folder.join(REPORT_FILE);
    save(&file, report.html().as_bytes())?;
    console::say("report", file.display());
    if let Some(text) = report.summary_markdown() {
        let file = folder.join(SUMMARY_FILE);
        save(&file, text.as_bytes())?;
        console::say("summary", file.display());
    }
    Ok(())
}
