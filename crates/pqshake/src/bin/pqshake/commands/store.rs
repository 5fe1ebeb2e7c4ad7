//! The output folders of a command: new ones, or those to resume.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use pqshake_results::{Environment, FILE_NAME, FORMAT, FileError, Header, Plan, Record, Run, Writer, read_header};

use super::stored::holding;
use crate::console;
use crate::failure::Failure;

pub const DEFAULT_PARENT: &str = "pqshake-results";

pub struct Store {
    pub folder: PathBuf,
    pub writer: Writer,
    pub run: Run,
}

/// A folder that is open to go on with. It has no run if its first line was never finished.
pub struct Opened(PathBuf, Writer, Option<Run>);

impl Store {
    /// One in `root` for each plan, by the name of its folder. All are begun at once, so that all can be resumed.
    pub fn create(root: &Path, plans: Vec<(String, Plan)>, environment: &Environment) -> Result<Vec<Self>, Failure> {
        let is_a_step = |folder: &Path| {
            folder.parent() == Some(root) && read_header(folder).is_ok_and(|header| header.plan.step.is_some())
        };
        if let Some(taken) = holding(FILE_NAME, root).iter().find(|own| plans[0].1.step.is_some() || is_a_step(own)) {
            return Err(refusal(FileError::Exists(taken.join(FILE_NAME))));
        }
        let create = |(name, plan)| {
            let folder = within(root, name);
            Self::begin(Writer::create(&folder).map_err(refusal)?, folder, plan, environment)
        };
        plans.into_iter().map(create).collect()
    }

    /// The run in `root`, or the steps and shards below it. There may be none only if it `may_be_new`.
    pub fn open(root: &Path, may_be_new: bool) -> Result<Vec<Opened>, Failure> {
        let open = |folder: PathBuf| Writer::resume(&folder).map(|(writer, run)| Opened(folder, writer, run));
        let mut all = holding(FILE_NAME, root).into_iter().map(open).collect::<Result<Vec<_>, _>>().map_err(refusal)?;
        let is_a_part = |run: &Run| run.header.plan.step.is_some() || run.header.plan.shard.is_some();
        all.retain(|Opened(folder, _, run)| folder == root || run.as_ref().is_none_or(is_a_part));
        if all.is_empty() && !may_be_new {
            all.push(open(root.into()).map_err(refusal)?);
        }
        Ok(all)
    }

    /// By their stored plans.
    pub fn resume(opened: Vec<Opened>) -> Result<Vec<Self>, Failure> {
        let resume = |Opened(folder, writer, run)| match run {
            Some(run) => Ok(Self { folder, writer, run }),
            None => Err(Failure::input(format!("{}; repeat the command that began it", FileError::Empty(folder)))),
        };
        opened.into_iter().map(resume).collect()
    }

    /// The stored plans must be among these, and the others are begun.
    pub fn resume_as(
        root: &Path,
        mut opened: Vec<Opened>,
        plans: Vec<(String, Plan)>,
        environment: &Environment,
    ) -> Result<Vec<Self>, Failure> {
        let plans: Vec<_> = plans.into_iter().map(|(name, plan)| (within(root, name), plan)).collect();
        for Opened(folder, _, run) in &opened {
            let Some(Run { header, .. }) = run else { continue };
            if !plans.iter().any(|(own, plan)| own == folder && *plan == header.plan) {
                return Err(Failure::input(format!(
                    "the run in {} began with other settings or certificates (`{}`); give only --resume and --out to complete it, or another --out for a new run",
                    folder.display(),
                    header.environment.command
                )));
            }
        }
        let resume = |(folder, plan): (PathBuf, _)| match opened
            .iter()
            .position(|own| own.0 == folder)
            .map(|index| opened.swap_remove(index))
        {
            Some(Opened(_, writer, Some(run))) => Ok(Self { folder, writer, run }),
            Some(Opened(_, writer, None)) => Self::begin(writer, folder, plan, environment),
            None => Self::begin(Writer::create(&folder).map_err(refusal)?, folder, plan, environment),
        };
        plans.into_iter().map(resume).collect()
    }

    /// The plans of stored runs, which are left as they are.
    pub fn peek(root: &Path) -> Result<Vec<(String, Plan)>, Failure> {
        let mut folders = holding(FILE_NAME, root);
        folders.extend(folders.is_empty().then(|| root.into()));
        let plan = |folder: &PathBuf| Ok((String::new(), read_header(folder).map_err(refusal)?.plan));
        folders.iter().map(plan).collect()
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
        // A later step of a study may have nothing yet to be taken apart from.
        if self.run.elapsed_ms == 0 && self.run.rounds == 0 {
            return Ok(());
        }
        let record = Record::Resumed { environment: Box::new(environment) };
        self.writer.append(std::slice::from_ref(&record)).map_err(Failure::failed)?;
        self.run.add(record).map_err(Failure::failed)
    }

    fn begin(mut writer: Writer, folder: PathBuf, plan: Plan, environment: &Environment) -> Result<Self, Failure> {
        let header =
            Header { format: FORMAT, environment: Environment { seed: plan.seed, ..environment.clone() }, plan };
        writer.append(&[Record::Run(Box::new(header.clone()))]).map_err(Failure::failed)?;
        Ok(Self { folder, writer, run: Run::new(header) })
    }
}

impl Opened {
    pub fn seed(&self) -> Option<u64> {
        Some(self.2.as_ref()?.header.plan.seed)
    }
}

fn within(root: &Path, name: String) -> PathBuf {
    if name.is_empty() { root.into() } else { root.join(name) }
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
