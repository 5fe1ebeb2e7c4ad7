//! What each command that has cells adds to their plan, from flags or from a step of a study.

use pqshake_catalogue::Catalogue;
use pqshake_results::{Measurement, Plan};

use super::load::load_spec;
use super::{Request, plan};
use crate::chains::Chains;
use crate::settings::{Command, InputError, Layer};

const NO_SERVER: &str = "there is no server to load; give its URL, or start one with --server builtin, nginx or apache";

/// Unless the command is `run`, a study has one step.
pub fn plan_for(
    command: Command,
    mut request: Request,
    catalogue: &Catalogue,
    chains: &mut Chains,
    seed: u64,
) -> Result<Plan, InputError> {
    if command == Command::Run {
        return plan(request, catalogue, chains, seed);
    }
    let (mut given, mut cells) = (request.flags.clone(), &[][..]);
    if let Some(study) = &request.study {
        (given, cells) = (study.settings.under(&study.steps[0].settings).under(&given), &study.steps[0].cells);
    }
    let given = request.variables.fill(&given)?;
    let defaults = defaults(command, &|key| cells.iter().chain([&given]).any(|layer| layer.has(key)))?;
    let flags = match &mut request.study {
        Some(study) => {
            study.settings = defaults.under(&study.settings);
            request.flags.clone()
        }
        None => defaults.under(&given),
    };
    let plan = plan(Request { flags: &flags, ..request }, catalogue, chains, seed)?;
    let aim = if command == Command::Load {
        Measurement::Load(load_spec(&given, plan.cells.len())?)
    } else {
        Measurement::Memory
    };
    Ok(Plan { aim, ..plan })
}

fn defaults(command: Command, is_given: &dyn Fn(&str) -> bool) -> Result<Layer, InputError> {
    let mut defaults = Layer::default();
    match command {
        Command::Load if is_given("target") => defaults.set("kex", "X25519MLKEM768"),
        Command::Load if is_given("server") => defaults.set("response", "1KiB"),
        Command::Load => return Err(InputError::of(NO_SERVER)),
        _ => {
            if !["kex", "sig", "level", "cert", "client-stack", "server-stack"].into_iter().any(is_given) {
                pqshake_tls::stacks().iter().for_each(|stack| defaults.set("stack", stack.name()));
            }
            for (key, value) in [("network", "memory"), ("requests", "0"), ("samples", "9")] {
                defaults.set(key, value);
            }
        }
    }
    Ok(defaults)
}
