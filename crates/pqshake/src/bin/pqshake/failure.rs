//! The ways in which a command can end badly, each with its exit status.

use std::fmt::Display;
use std::process::ExitCode;

use pqshake_measure::settings::InputError;

use crate::console;

pub struct Failure {
    status: u8,
    label: &'static str,
    message: String,
}

impl Failure {
    /// A cell failed, or nothing could be measured.
    pub fn failed(message: impl Display) -> Self {
        Self { status: 1, label: "error", message: message.to_string() }
    }

    /// Bad usage or input.
    pub fn input(message: impl Display) -> Self {
        Self { status: 2, ..Self::failed(message) }
    }

    /// With the status that shells give a command ended by Ctrl-C.
    pub fn interrupted(message: impl Display) -> Self {
        Self { status: 130, label: "interrupted", message: message.to_string() }
    }

    pub fn report(self) -> ExitCode {
        console::say(self.label, self.message);
        self.status.into()
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self::input(error)
    }
}
