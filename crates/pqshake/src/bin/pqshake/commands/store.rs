//! The output folder of a run: a new one, or one to resume.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use pqshake_results::{FORMAT, FileError, Header, Plan, Record, Run, Writer};

use crate::failure::Failure;
use crate::{console, flags};

const DEFAULT_PARENT: &str = "pqshake-results";

/// A plan, and notices on the choices made for the user.
pub type Planned = Result<(Plan, Vec<String>), Failure>;

pub struct Store {
    pub folder: PathBuf,
    pub writer: Writer,
    pub run: Run,
}

impl Store {
    /// `asked` makes the plan that the user asked for, from a seed to use if they gave none.
    pub fn create(folder: Option<PathBuf>, asked: impl FnOnce(u64) -> Planned) -> Result<Self, Failure> {
        let planned = asked(flags::random_seed())?;
        let folder = folder.map_or_else(fresh_folder, Ok)?;
        let writer = Writer::create(&folder).map_err(refusal)?;
        Self::begin(folder, writer, planned)
    }

    /// The stored plan holds. If the user `says_what` to measure, that must be the same.
    pub fn resume(
        folder: Option<PathBuf>,
        says_what: bool,
        asked: impl FnOnce(u64) -> Planned,
    ) -> Result<Self, Failure> {
        let folder = named(folder)?;
        let (writer, run) = match Writer::resume(&folder).map_err(refusal)? {
            (writer, Some(run)) => (writer, run),
            (writer, None) if says_what => return Self::begin(folder, writer, asked(flags::random_seed())?),
            (_, None) => {
                let empty = FileError::Empty(folder);
                return Err(Failure::input(format!("{empty}; repeat the command that began it")));
            }
        };
        if says_what && asked(run.header.plan.seed)?.0 != run.header.plan {
            return Err(Failure::input(format!(
                "the run in {} began with other settings or certificates (`{}`); give only --resume and --out to complete it, or another --out for a new run",
                folder.display(),
                run.header.environment.command
            )));
        }
        Ok(Self { folder, writer, run })
    }

    /// The plan of a stored run, which is left as it is.
    pub fn peek(folder: Option<PathBuf>) -> Planned {
        Ok((pqshake_results::read(&named(folder)?).map_err(refusal)?.header.plan, Vec::new()))
    }

    /// Refuses to add samples from another machine or build.
    pub fn mark_resumed(&mut self) -> Result<(), Failure> {
        let environment = console::environment(self.run.header.plan.seed, Vec::new());
        let conflicts = environment.conflicts_with(&self.run.header.environment);
        if !conflicts.is_empty() {
            return Err(Failure::input(format!(
                "samples taken here cannot be pooled with those in {} ({}); resume where the run began, or start a new one",
                self.folder.display(),
                conflicts.join("; ")
            )));
        }
        let record = Record::Resumed { environment: Box::new(environment) };
        self.writer.append(std::slice::from_ref(&record)).map_err(Failure::failed)?;
        self.run.add(record).map_err(Failure::failed)
    }

    fn begin(folder: PathBuf, mut writer: Writer, (plan, notices): (Plan, Vec<String>)) -> Result<Self, Failure> {
        let header = Header { format: FORMAT, environment: console::environment(plan.seed, notices), plan };
        writer.append(&[Record::Run(Box::new(header.clone()))]).map_err(Failure::failed)?;
        Ok(Self { folder, writer, run: Run::new(header) })
    }
}

fn named(folder: Option<PathBuf>) -> Result<PathBuf, Failure> {
    folder.ok_or_else(|| Failure::input("--resume needs the run's folder; add --out DIR"))
}

fn refusal(error: FileError) -> Failure {
    match error {
        FileError::Read { .. } | FileError::Write { .. } => Failure::input(format!("{error}; check --out")),
        _ => Failure::input(error),
    }
}

pub fn fresh_folder() -> Result<PathBuf, Failure> {
    make_fresh_folder().map_err(|error| {
        Failure::input(format!("cannot make a folder in {DEFAULT_PARENT}: {error}; give another with --out"))
    })
}

/// Named for the time, with a number if another run began in the same second.
fn make_fresh_folder() -> io::Result<PathBuf> {
    fs::create_dir_all(DEFAULT_PARENT)?;
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "-");
    let mut folder = Path::new(DEFAULT_PARENT).join(&time);
    for number in 2.. {
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                folder.set_file_name(format!("{time}-{number}"))
            }
            made => return made.map(|()| folder),
        }
    }
    unreachable!("the numbers do not run out")
}
