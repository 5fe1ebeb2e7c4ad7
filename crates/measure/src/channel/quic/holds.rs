//! Learns why quinn held a packet back. It says so only in its trace, and the tests of `explain` hold it to these words.

use std::cell::Cell;
use std::io::Write;
use std::sync::Once;

use pqshake_link::Trigger;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

const REASONS: [(&str, Trigger); 3] = [
    ("blocked by anti-amplification", Trigger::Amplification),
    ("blocked by congestion control", Trigger::Window),
    ("blocked by pacing", Trigger::Pacing),
];

thread_local! {
    static LATEST: Cell<Option<Trigger>> = const { Cell::new(None) };
}

pub(super) fn listen() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| tracing::subscriber::set_global_default(Listener).expect("nothing else listens"));
}

/// The latest reason on this thread, if there was one since the last call.
pub(super) fn take() -> Option<Trigger> {
    LATEST.take()
}

struct Listener;

impl Subscriber for Listener {
    fn enabled(&self, about: &Metadata) -> bool {
        about.is_event() && about.target() == "quinn_proto::connection" && about.fields().len() == 1
    }

    fn event(&self, event: &Event) {
        event.record(&mut |_: &Field, message: &dyn std::fmt::Debug| {
            // A longer message is cut short, which is all that the error says.
            let mut start = [0; 32];
            let _ = write!(&mut start[..], "{message:?}");
            if let Some((_, reason)) = REASONS.iter().find(|(words, _)| start.starts_with(words.as_bytes())) {
                LATEST.set(Some(*reason));
            }
        });
    }

    fn new_span(&self, _: &Attributes) -> Id {
        unreachable!("no span is enabled")
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
