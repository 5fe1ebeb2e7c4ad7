//! What every measuring command does with its plans: stores them, samples, prints, and says how it went.

use std::io;
use std::path::{Path, PathBuf};

use pqshake_catalogue::Catalogue;
use pqshake_measure::chains::Chains;
use pqshake_measure::plan::{Parts, Request, expected, plan_for, take_share};
use pqshake_measure::providers;
use pqshake_measure::sampler::{Sampler, Stopped, can_go_on};
use pqshake_measure::settings::{Command, InputError, Layer, Value, Variables};
use pqshake_measure::worker::{Interrupt, WorkerError};
use pqshake_report::plan::Preview;
use pqshake_report::{self as report, Format, Report, Source};
use pqshake_results::units::plural;
use pqshake_results::{FILE_NAME, Plan, Share, ShareKind, Status};
use pqshake_tls::pki::Passphrases;
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use super::store::{DEFAULT_PARENT, Opened, Store, fresh_folder};
use super::{place, policy, stored};
use crate::failure::Failure;
use crate::{console, flags};

const NO_TASK_RESUMES: &str = "tasks that share a load cannot be resumed; run them again with another --out";

pub struct Session {
    command: Command,
    format: Format,
    details: bool,
    /// Of this process's share, if it has one.
    folder: Option<PathBuf>,
    share: Option<Share>,
    resume: bool,
    dry_run: bool,
    /// Whether the user said what to measure, and not only what to resume.
    says_what: bool,
    catalogue: Catalogue,
    passphrases: Passphrases,
}

/// This process's plans and the texts of its policies, each with the name of its folder.
#[derive(Default)]
struct Asked {
    plans: Vec<(String, Plan)>,
    policies: Vec<(String, String)>,
    notices: Vec<String>,
}

impl Session {
    pub fn of(command: Command, settings: &Layer, says_what: bool) -> Result<Self, Failure> {
        let (resume, dry_run) = (settings.switch("resume")?, settings.switch("dry-run")?);
        let share = place::share(settings, command == Command::Load && settings.has("target"))?;
        let of_the_job = || Some(Path::new(DEFAULT_PARENT).join(place::job_name(share?)?));
        let folder = settings.first("out").map(Value::path).or_else(of_the_job);
        if resume && share.is_some_and(|own| own.kind == ShareKind::Task) {
            return Err(Failure::input(NO_TASK_RESUMES));
        }
        Ok(Self {
            command,
            format: flags::format(settings)?,
            details: settings.switch("details")?,
            folder: folder.map(|whole| place::folder(whole, share)),
            share,
            resume,
            dry_run,
            says_what,
            catalogue: flags::catalogue(settings)?,
            passphrases: crate::passphrase::sources(settings),
        })
    }

    /// Measures the cells that the flags describe.
    pub fn of_cells(command: Command, flags: &Layer, variables: &[&str]) -> Result<(), Failure> {
        Self::of(command, flags, flags::say_what(flags))?.measure(variables, |catalogue, chains, variables, seed| {
            plan_for(command, Request { study: None, steps: &[], flags, variables }, catalogue, chains, seed)
                .map(Into::into)
        })
    }

    /// `plan` gets the environment's `variables`, or all if none is named, and a seed to use if the user gave none.
    pub fn measure(
        self,
        variables: &[&str],
        plan: impl FnOnce(&Catalogue, &mut Chains, &Variables, u64) -> Result<Parts, InputError>,
    ) -> Result<(), Failure> {
        let mut chains = Chains::new(self.catalogue.clone()).with_passphrases(self.passphrases.clone());
        let variables = flags::variables(variables);
        let ask = |seed: Option<u64>| {
            let parts = plan(&self.catalogue, &mut chains, &variables, seed.unwrap_or_else(flags::random_seed))?;
            Ok(Asked { notices: variables.notices(), ..self.own(parts)? })
        };
        if self.dry_run {
            let stored = || Ok(Asked { plans: Store::peek(self.named_folder()?)?, ..Asked::default() });
            return self.show(if self.resume { stored() } else { ask(None) }?);
        }
        let (root, stores) = self.open(ask)?;
        self.complete(&root, stores, chains)
    }

    fn own(&self, Parts { mut plans, policies }: Parts) -> Result<Asked, Failure> {
        let read = |(folder, name): (String, Option<Value>)| {
            let text = match &name {
                Some(name) => {
                    policy::text(name.text.as_ref(), &name.path()).map_err(|error| name.origin.error(error))?
                }
                None => policy::text("web".as_ref(), "".as_ref()).map_err(Failure::input)?,
            };
            policy::parse(&text, &name.map(|name| name.path()).unwrap_or_default(), plans.iter().map(|own| &own.1))?;
            Ok((folder, text))
        };
        let policies = policies.into_iter().map(read).collect::<Result<_, Failure>>()?;
        if let Some(share) = self.share {
            take_share(plans.iter_mut().map(|(_, plan)| plan), share)?;
        }
        Ok(Asked { plans, policies, notices: Vec::new() })
    }

    fn is_a_task(&self) -> bool {
        self.share.is_some_and(|own| own.kind == ShareKind::Task)
    }

    fn named_folder(&self) -> Result<&Path, Failure> {
        self.folder.as_deref().ok_or_else(|| Failure::input("--resume needs the run's folder; add --out DIR"))
    }

    fn open(&self, ask: impl FnOnce(Option<u64>) -> Result<Asked, Failure>) -> Result<(PathBuf, Vec<Store>), Failure> {
        // A shard may have been killed before it began.
        let may_be_new = self.says_what && self.share.is_some();
        let opened = self.resume.then(|| Store::open(self.named_folder()?, may_be_new)).transpose()?;
        let opened = match opened {
            Some(opened) if !self.says_what => return Ok((self.named_folder()?.into(), Store::resume(opened)?)),
            other => other,
        };
        let Asked { plans, policies, notices } = ask(opened.iter().flatten().find_map(Opened::seed))?;
        let environment = &console::environment(0, notices);
        let root =
            self.folder.clone().map_or_else(|| fresh_folder().map(|whole| place::folder(whole, self.share)), Ok)?;
        place::check_room(&root, self.share)?;
        let stores = match opened {
            Some(opened) => Store::resume_as(&root, opened, plans, environment)?,
            None => Store::create(&root, plans, environment)?,
        };
        for (folder, text) in policies {
            stored::save(&root.join(folder).join(policy::FILE_NAME), text.as_bytes())?;
        }
        Ok((root, stores))
    }

    fn show(&self, asked: Asked) -> Result<(), Failure> {
        let plans = asked.plans.iter().map(|(_, plan)| (plan, expected(plan)));
        let previews: Vec<_> = plans.map(|(plan, time)| Preview::of(plan, &time.each, time.total)).collect();
        let results: Vec<_> = previews.iter().flat_map(Preview::results).collect();
        self.share.iter().for_each(|share| console::say("note", format!("this is {share}")));
        let environment = console::environment(asked.plans[0].1.seed, asked.notices);
        console::show(self.format, &environment, &results, &|| report::plan::page(&previews))
    }

    fn complete(self, root: &Path, mut stores: Vec<Store>, mut chains: Chains) -> Result<(), Failure> {
        for store in stores.iter_mut().filter(|store| self.resume && can_go_on(&store.run)) {
            let plan = &store.run.header.plan;
            if plan.shard.as_ref().is_some_and(|own| own.share.kind == ShareKind::Task) {
                return Err(Failure::input(NO_TASK_RESUMES));
            }
            if !plan.providers.is_empty() {
                chains = chains.with_catalogue(providers::catalogue(&plan.providers)?.0);
            }
            for cell in plan.cells.iter().map(|planned| &planned.cell) {
                cell.client_chain.iter().chain([&cell.chain]).try_for_each(|spec| chains.check_unchanged(spec))?;
            }
            store.mark_resumed()?;
        }
        if let Some(share) = self.share.filter(|own| own.kind == ShareKind::Task) {
            place::start_together(root, share)?;
        }

        let (interrupt, count) = (&watch_signals().map_err(Failure::failed)?, stores.len());
        let mut open = stores.iter_mut().zip(1..).filter(|(store, _)| !store.run.complete);
        let sampled = open.try_for_each(|(Store { run, writer, .. }, number)| {
            run.header.plan.step.iter().for_each(|step| console::say("step", format!("{number} of {count}, {step}")));
            Sampler { run, writer, chains: &mut chains, interrupt, progress: &mut console::progress_bar() }.complete()
        });
        let reported = self.report(root, stores)?;

        let root = console::quoted(root.as_ref());
        let resumption = match self.is_a_task() {
            true => NO_TASK_RESUMES.into(),
            false => format!("`pqshake {} --resume --out {root}` completes the run", self.command.name()),
        };
        match sampled {
            Ok(()) => reported,
            Err(Stopped::Worker(WorkerError::Interrupted)) => Err(Failure::interrupted(resumption)),
            Err(error) => Err(Failure::failed(format!(
                "{error}. Every finished round is kept; once that is put right, {resumption}"
            ))),
        }
    }

    /// The inner result counts only if sampling went well.
    fn report(&self, root: &Path, stores: Vec<Store>) -> Result<Result<(), Failure>, Failure> {
        let is_one = stores.len() == 1 && stores[0].folder == root;
        let mut runs: Vec<_> = stores.into_iter().map(|store| (store.folder, store.run)).collect();
        let holds_shards = runs.iter().any(|(folder, run)| {
            run.header.plan.shard.as_ref().is_some_and(|own| folder.starts_with(root.join(own.share.folder())))
        });
        runs.retain(|(_, run)| holds_shards || !run.header.plan.is_empty());
        if self.is_a_task() {
            runs.iter_mut().for_each(|(_, run)| run.drop_server_usage());
        }
        let sources = if holds_shards { Source::merged(runs) } else { Source::all(runs) };
        if sources.is_empty() {
            console::say("note", "the other shards have all there is to measure");
            return Ok(Ok(()));
        }
        let report = Report { policies: stored::policies([root].into_iter(), &sources)?, sources };
        let (first, summaries) = (&report.sources[0], report.sources.iter().map(|source| &source.summary));
        let notes = summaries.clone().filter(|_| self.format.is_for_scripts()).flat_map(|summary| summary.notes());
        report
            .sources
            .iter()
            .flat_map(|own| own.gaps.clone())
            .chain(notes)
            .for_each(|note| console::say("warning", note));
        console::say("samples", if is_one { root.join(FILE_NAME) } else { root.into() }.display());
        let saved = stored::save_report(&report, root);
        console::print(|out| match is_one {
            true => first.summary.write(&first.run, self.format, self.details, out),
            false => report.write(self.format, self.details, out),
        })?;
        Ok(verdict(&Vec::from_iter(summaries.flat_map(|summary| summary.statuses()))).and(saved))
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
