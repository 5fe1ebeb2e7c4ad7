//! Estimates how long a connection waited while its thread served others.

use std::io;
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token};

/// A poll that returns within this time did not sleep.
const NO_SLEEP: Duration = Duration::from_micros(30);

/// A readiness loop that keeps track of its own busy stretches.
pub(super) struct Loop {
    pub poll: Poll,
    events: Events,
    woke: Instant,
    /// The connections served since then.
    served: Vec<Token>,
}

/// A token that is ready, and about when it became so.
pub(super) type Ready = (Token, Instant);

impl Loop {
    pub fn new() -> io::Result<Self> {
        Ok(Self { poll: Poll::new()?, events: Events::with_capacity(256), woke: Instant::now(), served: Vec::new() })
    }

    /// For a connection that has no token of its own.
    pub fn note_serving(&mut self, port: u16) {
        self.served.push(Token(port.into()));
    }

    pub fn wait(&mut self, until: Option<Instant>) -> io::Result<Vec<Ready>> {
        let idle = Instant::now();
        match self.poll.poll(&mut self.events, until.map(|until| until.saturating_duration_since(idle))) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.events.clear(),
            other => other?,
        }
        let now = Instant::now();
        // What was ready at once became so during the last busy stretch: halfway through, on average.
        let arrived = if now - idle < NO_SLEEP { self.woke + (idle - self.woke) / 2 } else { now };
        let others_ran = |token| self.served.iter().any(|&served| served != token && served < super::WAKE);
        let ready: Vec<_> = self
            .events
            .iter()
            .map(|event| (event.token(), if others_ran(event.token()) { arrived } else { now }))
            .collect();
        self.woke = now;
        self.served.clear();
        self.served.extend(ready.iter().map(|(token, _)| token));
        Ok(ready)
    }
}
