//! What every measuring command does once it has a plan: samples, prints, and says how it went.

use std::io;
use std::path::PathBuf;

use pqshake_measure::chains::Chains;
use pqshake_measure::plan::expected;
use pqshake_measure::providers;
use pqshake_measure::sampler::{Sampler, Stopped};
use pqshake_measure::settings::{Layer, Value};
use pqshake_measure::worker::{Interrupt, WorkerError};
use pqshake_report::{self as report, Format, Source};
use pqshake_results::units::plural;
use pqshake_results::{FILE_NAME, Status};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use super::store::{Planned, Store};
use super::stored::save_report;
use crate::failure::Failure;
use crate::{console, flags};

pub struct Session {
    command: &'static str,
    format: Format,
    details: bool,
    folder: Option<PathBuf>,
    resume: bool,
}

impl Session {
    pub fn of(command: &'static str, settings: &Layer) -> Result<Self, Failure> {
        Ok(Self {
            command,
            format: flags::format(settings)?,
            details: settings.switch("details")?,
            folder: settings.first("out").map(Value::path),
            resume: settings.switch("resume")?,
        })
    }

    /// A new store for the plan that was `asked` for, or the one to resume.
    pub fn open(&self, says_what: bool, asked: impl FnOnce(u64) -> Planned) -> Result<Store, Failure> {
        match self.resume {
            true => Store::resume(self.folder.clone(), says_what, asked),
            false => Store::create(self.folder.clone(), asked),
        }
    }

    pub fn dry_run(self, asked: impl FnOnce(u64) -> Planned) -> Result<(), Failure> {
        let (plan, notices) = if self.resume { Store::peek(self.folder)? } else { asked(flags::random_seed())? };
        let results = report::plan::results(&plan, &expected(&plan).cells);
        let environment = console::environment(plan.seed, notices);
        console::show(self.format, &environment, &results, &|| report::plan::page(&plan, &results))
    }

    pub fn complete(self, mut store: Store, mut chains: Chains) -> Result<(), Failure> {
        if self.resume && !store.run.complete {
            let plan = &store.run.header.plan;
            if !plan.providers.is_empty() {
                chains = Chains::new(providers::catalogue(&plan.providers)?.0);
            }
            for cell in plan.cells.iter().map(|planned| &planned.cell) {
                cell.client_chain.iter().chain([&cell.chain]).try_for_each(|spec| chains.check_unchanged(spec))?;
            }
            store.mark_resumed()?;
        }

        let interrupt = &watch_signals().map_err(Failure::failed)?;
        let (run, writer, chains) = (&mut store.run, &mut store.writer, &mut chains);
        let sampled = match run.complete {
            true => Ok(()),
            false => Sampler { run, writer, chains, interrupt, progress: &mut console::progress_bar() }.complete(),
        };

        let sources = Source::all(vec![(store.folder, store.run)]);
        let Source { folder, run, summary, .. } = &sources[0];
        if self.format.is_for_scripts() {
            summary.notes().into_iter().for_each(|note| console::say("warning", note));
        }
        console::say("samples", folder.join(FILE_NAME).display());
        let reported = save_report(&sources, folder);
        console::print(|out| summary.write(run, self.format, self.details, out))?;

        let folder = console::quoted(folder.as_ref());
        let resumption = format!("`pqshake {} --resume --out {folder}` completes the run", self.command);
        match sampled {
            Ok(()) => verdict(&summary.statuses()).and(reported),
            Err(Stopped::Worker(WorkerError::Interrupted)) => Err(Failure::interrupted(resumption)),
            Err(error) => Err(Failure::failed(format!(
                "{error}. Every finished round is kept; once that is put right, {resumption}"
            ))),
        }
    }
}

/// The first Ctrl-C ends sampling, and a second one the process.
pub fn watch_signals() -> io::Result<Interrupt> {
    let interrupt = Interrupt::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, interrupt.clone())?;
        signal_hook::flag::register(signal, interrupt.clone())?;
    }
    // A limit on file sizes then fails a write, as a full disk does.
    signal_hook::flag::register(SIGXFSZ, Interrupt::default())?;
    Ok(interrupt)
}

fn verdict(statuses: &[(Status, Option<&str>)]) -> Result<(), Failure> {
    let with = |wanted| statuses.iter().filter(move |(status, _)| *status == wanted);
    let reason = |status| with(status).find_map(|(_, reason)| *reason).unwrap_or_default();
    match (with(Status::Failed).count(), with(Status::Ok).count()) {
        (0, 0) => Err(Failure::failed(format!("nothing could be measured: {}", reason(Status::Unsupported)))),
        (0, _) => Ok(()),
        (failed, _) => {
            Err(Failure::failed(format!("{} failed: {}", plural(failed as u64, "cell"), reason(Status::Failed))))
        }
    }
}
