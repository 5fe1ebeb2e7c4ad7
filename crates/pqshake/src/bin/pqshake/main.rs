//! The `pqshake` command.

mod commands;
mod console;
mod failure;
mod flags;

use std::process::ExitCode;

use pqshake_measure::{service, worker};

use failure::Failure;

fn main() -> ExitCode {
    let outcome = match std::env::args_os().nth(1) {
        Some(first) if first == worker::COMMAND => worker::serve().map(drop).map_err(Failure::failed),
        Some(first) if first == service::COMMAND => service::serve().map_err(Failure::failed),
        _ => commands::dispatch(&commands::describe().get_matches()),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
