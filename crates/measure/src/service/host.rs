//! One thread of the built-in server: accepts clients, gives each its turn, and drops those that idle.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use mio::net::TcpListener;
use mio::{Events, Interest, Poll, Token};
use nix::libc::{EMFILE, ENFILE};
use slab::Slab;

use super::guest::Guest;
use super::{MAX_GUESTS, Shared};
use crate::web::RECORD_BYTES;

const LISTENER: Token = Token(usize::MAX - 1);
const MAX_IDLE: Duration = Duration::from_secs(60);
const SWEEP: Duration = Duration::from_secs(1);

pub(super) struct Host {
    poll: Poll,
    listener: TcpListener,
}

/// With when each last had an event.
type Guests = Slab<(Guest, Instant)>;

impl Host {
    pub fn new(mut listener: TcpListener) -> io::Result<Self> {
        let poll = Poll::new()?;
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self { poll, listener })
    }

    pub fn run(mut self, shared: &Shared) {
        let (mut events, mut scratch) = (Events::with_capacity(256), vec![0; RECORD_BYTES]);
        let (mut guests, mut swept) = (Guests::new(), Instant::now());
        loop {
            // An interrupted wait only means an early turn.
            let _ = self.poll.poll(&mut events, Some(SWEEP));
            let (now, mut has_callers) = (Instant::now(), false);
            for event in &events {
                has_callers |= event.token() == LISTENER;
                let Some((guest, active)) = guests.get_mut(event.token().0) else { continue };
                *active = now;
                guest.wire.note(event);
                if !guest.advance(shared, &mut scratch)
                    || guest.wire.watch(self.poll.registry(), event.token(), false).is_err()
                {
                    guests.remove(event.token().0);
                }
            }
            if now - swept >= SWEEP {
                guests.retain(|_, (_, active)| now - *active < MAX_IDLE);
                (swept, has_callers) = (now, true);
            }
            // Only now, so that no event above is taken for a newcomer in the same place.
            while has_callers {
                has_callers = self.admit(&mut guests, now, shared);
            }
        }
    }

    /// Whether more may be waiting. In a full house, as when descriptors run out, the longest idle makes room.
    fn admit(&self, guests: &mut Guests, now: Instant, shared: &Shared) -> bool {
        match self.listener.accept() {
            Ok((stream, _)) => {
                let (mut guest, place) = (Guest::new(stream), guests.vacant_entry());
                if guest.wire.watch(self.poll.registry(), Token(place.key()), false).is_ok() {
                    place.insert((guest, now));
                }
                guests.len() <= MAX_GUESTS || evict(guests)
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => false,
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => true,
            Err(error) => {
                shared.note_failed_accept(&error);
                matches!(error.raw_os_error(), Some(EMFILE | ENFILE)) && evict(guests)
            }
        }
    }
}

fn evict(guests: &mut Guests) -> bool {
    let idlest = guests.iter().min_by_key(|(_, (_, active))| *active).map(|(key, _)| key);
    idlest.map(|key| guests.remove(key)).is_some()
}
