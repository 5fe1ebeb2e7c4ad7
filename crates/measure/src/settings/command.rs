//! The commands that a step of a study can be, and the settings that each takes.

use pqshake_catalogue::{UnknownName, choose};

use super::{Key, Section};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Command {
    #[default]
    Run,
    Primitives,
    Timing,
    Memory,
    Load,
    Advise,
}

impl Command {
    const ALL: [Self; 6] = [Self::Run, Self::Primitives, Self::Timing, Self::Memory, Self::Load, Self::Advise];

    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Primitives => "primitives",
            Self::Timing => "timing",
            Self::Memory => "memory",
            Self::Load => "load",
            Self::Advise => "advise",
        }
    }

    pub(super) fn named(name: &str) -> Result<Self, UnknownName> {
        choose("command", name, Self::ALL.map(|command| (command.name(), command)))
    }

    pub fn has_cells(self) -> bool {
        matches!(self, Self::Run | Self::Memory | Self::Load)
    }

    pub fn takes(self, key: &Key) -> bool {
        use Section::*;
        let is_among = |names: &str| names.split(' ').any(|name| name == key.name);
        match (self, key.section) {
            (Self::Advise, _) => false,
            _ if is_among("provider out resume shard format") => true,
            (Self::Run, section) => !section.is_only_for_load(),
            (Self::Primitives, _) if is_among("details") => true,
            (Self::Primitives | Self::Timing, _) => is_among("kex sig level stack impl samples budget seed"),
            (Self::Memory, Algorithms | Chain | OwnChain | Passphrase) => true,
            (Self::Memory, _) => is_among("handshake mutual client-sig offer cipher samples"),
            (Self::Load, Sampling | Run) => is_among("baseline timeout seed"),
            (Self::Load, _) => !is_among("stack client-stack upload details"),
        }
    }
}
