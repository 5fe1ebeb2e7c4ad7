//! `run`: measures handshakes.

use std::io;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use pqshake_catalogue::Catalogue;
use pqshake_measure::chains::Chains;
use pqshake_measure::plan::{Request, expected, plan};
use pqshake_measure::sampler::{Sampler, Stopped};
use pqshake_measure::settings::{KEYS, Section, Study, Value};
use pqshake_measure::worker::{Interrupt, WorkerError};
use pqshake_report::{self as report, Format};
use pqshake_results::summary::{CellResult, summarize};
use pqshake_results::units::plural;
use pqshake_results::{FILE_NAME, Plan, Status};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use super::store::Store;
use crate::failure::Failure;
use crate::{console, flags};

const EXAMPLES: &str = "\
Lists take commas, and multiply with each other. A study file has a key for each flag.

Examples:
  pqshake run
  pqshake run --kex X25519,X25519MLKEM768 --sig ECDSA-P256,ML-DSA-65
  pqshake run --sig ECDSA-P256,ML-DSA-65 --rtt 20ms,100ms --loss 0%,1%
  pqshake run --like chain.pem --network 4g
  pqshake run --cert chain.pem --key key.pem --format json
  pqshake run study.toml --dry-run
  pqshake run --resume --out pqshake-results/today";

pub fn describe() -> Command {
    let step = Arg::new("step").long("step").value_name("NAMES").value_delimiter(',').action(ArgAction::Append);
    Command::new("run")
        .about("Measure handshakes; with no arguments, the migration ladder")
        .arg(
            Arg::new("STUDY").value_parser(value_parser!(PathBuf)).help("A TOML file, or the name of a built-in study"),
        )
        .arg(step.help("Run only these steps of the study"))
        .args(flags::args(|_| true))
        .after_help(EXAMPLES)
}

pub fn act(matches: &ArgMatches) -> Result<(), Failure> {
    let flags = flags::layer(matches)?;
    let study = matches.get_one::<PathBuf>("STUDY").map(|name| Study::open(name)).transpose()?;
    let steps: Vec<String> = matches.get_many("step").into_iter().flatten().cloned().collect();
    let settings = study.as_ref().map_or_else(|| flags.clone(), |study| study.settings.under(&flags));
    let (format, details) = (flags::format(&settings)?, settings.switch("details")?);
    let (folder, resume) = (settings.first("out").map(Value::path), settings.switch("resume")?);
    let says_what = study.is_some() || KEYS.iter().any(|key| key.section != Section::Output && flags.has(key.name));

    let (catalogue, variables) = (Catalogue::builtin(), flags::variables(&[]));
    let mut chains = Chains::new(catalogue.clone());
    let request = Request { study, steps: &steps, flags: &flags, variables: &variables };
    let asked = |seed| Ok((plan(request, &catalogue, &mut chains, seed)?, variables.notices()));
    if settings.switch("dry-run")? {
        let (plan, notices) = match resume {
            true => Store::peek(folder)?,
            false => asked(flags::random_seed())?,
        };
        return dry_run(&plan, notices, format);
    }
    let mut store = if resume { Store::resume(folder, says_what, asked)? } else { Store::create(folder, asked)? };
    if resume && !store.run.complete {
        let mut specs = store.run.header.plan.cells.iter().map(|planned| &planned.cell.chain);
        specs.try_for_each(|spec| chains.check_unchanged(spec))?;
        store.mark_resumed()?;
    }

    let interrupt = watch_signals().map_err(Failure::failed)?;
    let (run, writer) = (&mut store.run, &mut store.writer);
    let sampled = match run.complete {
        true => Ok(()),
        false => {
            Sampler { run, writer, chains: &mut chains, interrupt: &interrupt, progress: &mut console::progress_bar() }
                .complete()
        }
    };

    let results = summarize(&store.run);
    if format.is_for_scripts() {
        report::run::notes(&results).into_iter().for_each(|note| console::say("warning", note));
    }
    console::say("samples", store.folder.join(FILE_NAME).display());
    console::print(|out| report::run::write(&store.run, &results, format, details, out))?;
    let resumption =
        format!("`pqshake run --resume --out {}` completes the run", console::quoted(store.folder.as_ref()));
    match sampled {
        Ok(()) => verdict(&results),
        Err(Stopped::Worker(WorkerError::Interrupted)) => Err(Failure::interrupted(resumption)),
        Err(error) => {
            Err(Failure::failed(format!("{error}. Every finished round is kept; once that is put right, {resumption}")))
        }
    }
}

fn dry_run(plan: &Plan, notices: Vec<String>, format: Format) -> Result<(), Failure> {
    let results = report::plan::results(plan, &expected(plan).cells);
    console::show(format, &console::environment(plan.seed, notices), &results, &|| report::plan::page(plan, &results))
}

/// The first Ctrl-C ends sampling, and a second one the process.
fn watch_signals() -> io::Result<Interrupt> {
    let interrupt = Interrupt::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, interrupt.clone())?;
        signal_hook::flag::register(signal, interrupt.clone())?;
    }
    // A limit on file sizes then fails a write, as a full disk does.
    signal_hook::flag::register(SIGXFSZ, Interrupt::default())?;
    Ok(interrupt)
}

fn verdict(results: &[CellResult]) -> Result<(), Failure> {
    let with = |status| results.iter().filter(move |result| result.status == status);
    let reason = |status| with(status).find_map(|result| result.reason.clone()).unwrap_or_default();
    match (with(Status::Failed).count(), with(Status::Ok).count()) {
        (0, 0) => Err(Failure::failed(format!("nothing could be measured: {}", reason(Status::Unsupported)))),
        (0, _) => Ok(()),
        (failed, _) => {
            Err(Failure::failed(format!("{} failed: {}", plural(failed as u64, "cell"), reason(Status::Failed))))
        }
    }
}
