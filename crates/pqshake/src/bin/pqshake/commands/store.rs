//! The output folders of a command: new ones, or those to resume.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use pqshake_results::{Environment, FILE_NAME, FORMAT, FileError, Header, Plan, Record, Run, Writer, read_header};

use super::stored::holding;
use crate::console;
use crate::failure::Failure;

/// The folder in which each run gets a new folder, unless `--out` names one.
pub const DEFAULT_PARENT: &str = "pqshake-results";

/// An output folder, with its results file open and the records that are in it so far.
pub struct Store {
    pub folder: PathBuf,
    pub writer: Writer,
    pub run: Run,
}

/// An existing output folder, opened to be resumed. It has no run if its first line was never finished.
pub struct Opened {
    folder: PathBuf,
    writer: Writer,
    run: Option<Run>,
}

impl Store {
    /// Makes a folder in `root` for each plan. All are begun at once, so that all can be resumed.
    pub fn create(root: &Path, plans: Vec<(String, Plan)>, environment: &Environment) -> Result<Vec<Self>, Failure> {
        let is_a_step = |folder: &Path| {
            folder.parent() == Some(root) && read_header(folder).is_ok_and(|header| header.plan.step.is_some())
        };
        if let Some(taken) =
            holding(FILE_NAME, root).iter().find(|folder| plans[0].1.step.is_some() || is_a_step(folder))
        {
            return Err(refusal(FileError::Exists(taken.join(FILE_NAME))));
        }
        let create = |(name, plan)| {
            let folder = within(root, name);
            Self::begin(Writer::create(&folder).map_err(refusal)?, folder, plan, environment)
        };
        plans.into_iter().map(create).collect()
    }

    /// Opens the run in `root`, or the steps and shards below it. To find none is an error, unless it `may_be_new`.
    pub fn open(root: &Path, may_be_new: bool) -> Result<Vec<Opened>, Failure> {
        let open = |folder: PathBuf| Writer::resume(&folder).map(|(writer, run)| Opened { folder, writer, run });
        let mut all = holding(FILE_NAME, root).into_iter().map(open).collect::<Result<Vec<_>, _>>().map_err(refusal)?;
        let is_a_part = |run: &Run| run.header.plan.step.is_some() || run.header.plan.shard.is_some();
        all.retain(|Opened { folder, run, .. }| folder == root || run.as_ref().is_none_or(is_a_part));
        if all.is_empty() && !may_be_new {
            all.push(open(root.into()).map_err(refusal)?);
        }
        Ok(all)
    }

    /// Resumes opened folders by the plans that are stored in them.
    pub fn resume(opened: Vec<Opened>) -> Result<Vec<Self>, Failure> {
        let resume = |Opened { folder, writer, run }| match run {
            Some(run) => Ok(Self { folder, writer, run }),
            None => Err(Failure::input(format!("{}; repeat the command that began it", FileError::Empty(folder)))),
        };
        opened.into_iter().map(resume).collect()
    }

    /// Resumes opened folders, whose stored plans must be among `plans`, and begins the other plans.
    pub fn resume_as(
        root: &Path,
        mut opened: Vec<Opened>,
        plans: Vec<(String, Plan)>,
        environment: &Environment,
    ) -> Result<Vec<Self>, Failure> {
        let plans: Vec<_> = plans.into_iter().map(|(name, plan)| (within(root, name), plan)).collect();
        for Opened { folder, run, .. } in &opened {
            let Some(Run { header, .. }) = run else { continue };
            if !plans.iter().any(|(planned, plan)| planned == folder && *plan == header.plan) {
                return Err(Failure::input(format!(
                    "the run in {} began with other settings or certificates (`{}`); give only --resume and --out to complete it, or another --out for a new run",
                    folder.display(),
                    header.environment.command
                )));
            }
        }
        let mut stores = Vec::new();
        for (folder, plan) in plans {
            let index = opened.iter().position(|opened| opened.folder == folder);
            stores.push(match index.map(|index| opened.swap_remove(index)) {
                Some(Opened { writer, run: Some(mut run), .. }) => {
                    // It equals the stored plan, and has the values of the headers too.
                    run.header.plan = plan;
                    Self { folder, writer, run }
                }
                Some(Opened { writer, run: None, .. }) => Self::begin(writer, folder, plan, environment)?,
                None => Self::begin(Writer::create(&folder).map_err(refusal)?, folder, plan, environment)?,
            });
        }
        Ok(stores)
    }

    /// Reads the plans of the runs in and below `root`, and changes nothing.
    pub fn stored_plans(root: &Path) -> Result<Vec<(String, Plan)>, Failure> {
        let mut folders = holding(FILE_NAME, root);
        if folders.is_empty() {
            folders.push(root.into());
        }
        let plan = |folder: &PathBuf| Ok((String::new(), read_header(folder).map_err(refusal)?.plan));
        folders.iter().map(plan).collect()
    }

    /// Records that the run is resumed. It refuses to add samples from another machine or build.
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
        // A later step of a study may not have begun, and then nothing was interrupted.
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
    /// The seed of the stored run, if there is one.
    pub fn seed(&self) -> Option<u64> {
        Some(self.run.as_ref()?.header.plan.seed)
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

/// Makes a new output folder in [`DEFAULT_PARENT`].
pub fn fresh_folder() -> Result<PathBuf, Failure> {
    make_fresh_folder().map_err(|error| {
        Failure::input(format!("cannot make a folder in {DEFAULT_PARENT}: {error}; give another with --out"))
    })
}

/// Names the folder for the time, with a number if another run began in the same second.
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
