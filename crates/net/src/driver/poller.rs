//! Waits for sockets, and estimates how long each had been ready while the thread served other connections.

use std::io;
use std::time::{Duration, Instant};

use mio::event::Event;
use mio::{Events, Poll, Registry, Token};

/// A poll that returns within this time did not sleep.
const NO_SLEEP: Duration = Duration::from_micros(30);

/// What a socket has become ready for.
#[derive(Clone, Copy)]
pub(super) struct Ready {
    pub token: Token,
    pub is_readable: bool,
    /// Whether the peer has closed or reset the connection.
    pub is_closed: bool,
    pub is_error: bool,
    /// About when it became ready.
    pub since: Instant,
}

/// epoll or kqueue, with a record of what the thread did since it last woke.
pub(super) struct Poller {
    poll: Poll,
    events: Events,
    has_precise_timers: bool,
    /// When the last wait returned.
    pub woke: Instant,
    /// The connections that have been served since then.
    pub served: Vec<Token>,
}

impl Poller {
    pub fn new(has_precise_timers: bool) -> io::Result<Self> {
        let (poll, events) = (Poll::new()?, Events::with_capacity(256));
        Ok(Self { poll, events, has_precise_timers, woke: Instant::now(), served: Vec::new() })
    }

    pub fn registry(&self) -> &Registry {
        self.poll.registry()
    }

    /// Waits until a socket is ready, but not past `until`.
    pub fn wait(&mut self, until: Option<Instant>) -> io::Result<Vec<Ready>> {
        let idle = Instant::now();
        let mut timeout = until.map(|until| until.saturating_duration_since(idle));
        if self.has_precise_timers {
            timeout = timeout.map(|time| self.sleep_precisely(time));
        }
        match self.poll.poll(&mut self.events, timeout) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.events.clear(),
            other => other?,
        }
        let now = Instant::now();
        // What was ready at once became so while the thread was busy: halfway through that time, on average.
        let arrived = if now - idle < NO_SLEEP { self.woke + (idle - self.woke) / 2 } else { now };
        let ready = |event: &Event| Ready {
            token: event.token(),
            is_readable: event.is_readable(),
            is_closed: event.is_read_closed() || event.is_error(),
            is_error: event.is_error(),
            since: if self.served.iter().any(|&served| served != event.token()) { arrived } else { now },
        };
        let all = self.events.iter().map(ready).collect();
        self.woke = now;
        self.served.clear();
        Ok(all)
    }

    /// Waits more exactly than epoll's whole milliseconds allow, and returns the time that is left to wait.
    #[cfg(target_os = "linux")]
    fn sleep_precisely(&self, time: Duration) -> Duration {
        use std::os::fd::AsFd;

        use nix::poll::{PollFd, PollFlags, ppoll};

        if !time.is_zero() {
            let _ = ppoll(&mut [PollFd::new(self.registry().as_fd(), PollFlags::POLLIN)], Some(time.into()), None);
        }
        Duration::ZERO
    }

    #[cfg(not(target_os = "linux"))]
    fn sleep_precisely(&self, time: Duration) -> Duration {
        time
    }
}
