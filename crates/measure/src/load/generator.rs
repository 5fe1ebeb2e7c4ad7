//! One thread of the load generator: starts visits when they are due, drives them, and counts how they end.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token};
use pqshake_link::Link;
use pqshake_results::{Cause, ConnectionCounts, FailureCount, Phase, Side};
use slab::Slab;

use super::arrivals::Arrivals;
use super::system;
use crate::connection::{Fault, Outcome, thread_cpu};
use crate::sockets::{EMULATED_PORTS, Path, lock};
use crate::visit::{Destination, Visit};
use crate::web::RECORD_BYTES;

/// A backlog of starts is worked off in runs of this length, so that open connections are not starved.
const MAX_STARTS: usize = 16;
/// A start that is still not made this long after the end of its burst never will be.
const GRACE: Duration = Duration::from_secs(1);
/// Reading the CPU time is a system call, so it is done only this often.
const ACCOUNTING: Duration = Duration::from_millis(1);
const TOO_SLOW: &str =
    "the client's CPU could not start connections at this rate; lower it, or add --threads and cores";

/// Counts those of all threads and cells, which share the link's ports.
static EMULATED_VISITS: AtomicU64 = AtomicU64::new(0);

pub(super) struct Emulation {
    pub link: Arc<Link>,
    pub path: Path,
    /// How long the link must still carry a connection, for the server to learn that it has ended.
    pub linger: Duration,
}

/// What a thread has counted since this was last emptied.
#[derive(Default)]
pub(super) struct Account {
    pub tally: ConnectionCounts,
    pub cpu: Duration,
}

/// What the threads of a burst share.
pub(super) struct Shift<'a> {
    pub destination: &'a Destination,
    pub emulation: Option<&'a Emulation>,
    pub start: Instant,
    pub length: Duration,
    pub seed: u64,
    pub is_called_off: AtomicBool,
}

struct Open<'a> {
    visit: Visit<'a>,
    /// When it began, or at a fixed rate when it should have.
    since: Instant,
    deadline: Instant,
    port: Option<u16>,
    /// Its earliest entry among the timers.
    timer: Option<Instant>,
}

pub(super) struct Generator<'a> {
    shift: &'a Shift<'a>,
    account: &'a Mutex<Account>,
    arrivals: Arrivals,
    poll: Poll,
    open: Slab<Open<'a>>,
    /// In order, and with those of visits that have ended.
    deadlines: VecDeque<(Instant, usize)>,
    /// QUIC's, and with some that no longer hold.
    timers: BinaryHeap<Reverse<(Instant, usize)>>,
    /// When the link lets go of a port, and when the handshake from it was over.
    lingering: VecDeque<(Instant, u16, Option<Instant>)>,
    scratch: Vec<u8>,
}

impl<'a> Generator<'a> {
    pub fn run(shift: &'a Shift<'a>, account: &'a Mutex<Account>, arrivals: Arrivals) -> io::Result<()> {
        let (open, deadlines, timers, lingering) = Default::default();
        let (poll, scratch) = (Poll::new()?, vec![0; RECORD_BYTES]);
        let mut generator = Self { shift, account, arrivals, poll, open, deadlines, timers, lingering, scratch };
        let (mut events, mut cpu, mut accounted) = (Events::with_capacity(256), thread_cpu(), Instant::now());
        loop {
            generator.launch();
            let until = generator.tidy();
            if until.is_none() || accounted.elapsed() > ACCOUNTING {
                let before = std::mem::replace(&mut cpu, thread_cpu());
                lock(account).cpu += cpu - before;
                accounted = Instant::now();
            }
            let Some(until) = until else { return Ok(()) };
            let mut wait = until.saturating_duration_since(Instant::now());
            if generator.arrivals.is_scheduled() && !wait.is_zero() {
                wait = system::wait_finely(&generator.poll, wait);
            }
            match generator.poll.poll(&mut events, Some(wait)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            }
            events.iter().for_each(|event| generator.advance(event.token().0, Some(event)));
        }
    }

    fn launch(&mut self) {
        let shift = self.shift;
        let is_called_off = shift.is_called_off.load(Ordering::Relaxed);
        if is_called_off || shift.start.elapsed() > shift.length + GRACE {
            let count = self.arrivals.give_up();
            if count > 0 && !is_called_off {
                let (side, phase, cause) = (Side::Client, Phase::Connect, Cause::ClientLimit);
                lock(self.account).tally.fail(FailureCount { side, phase, cause, detail: TOO_SLOW.into(), count });
            }
        }
        for _ in 0..MAX_STARTS {
            let now = Instant::now();
            let Some(due) = self.arrivals.next().map(|due| shift.start + due).filter(|&due| due <= now) else { break };
            self.arrivals.started();
            let since = if self.arrivals.is_scheduled() { due } else { now };
            if self.arrivals.is_scheduled() {
                lock(self.account).tally.late_start_ns.add(now - due);
            }
            let own = shift.emulation.map(|emulation| emulation.admit(shift.seed));
            let (deadline, port) = (now + shift.destination.timeout, own.map(|own| own.port()));
            match Visit::open(shift.destination, own) {
                Ok(visit) => {
                    let key = self.open.insert(Open { visit, since, deadline, port, timer: None });
                    self.deadlines.push_back((deadline, key));
                    self.advance(key, None);
                }
                Err(fault) => self.count(fault.into(), false, since, port),
            }
        }
    }

    fn advance(&mut self, key: usize, event: Option<&mio::event::Event>) {
        let Some(Open { visit, timer, .. }) = self.open.get_mut(key) else { return };
        visit.advance(event, self.poll.registry(), Token(key), &mut self.scratch);
        if visit.is_over() {
            self.close(key);
        } else if let Some(at) = visit.wakes_at().filter(|&at| timer.is_none_or(|set| at < set)) {
            self.timers.push(Reverse((*timer.insert(at), key)));
        }
    }

    fn close(&mut self, key: usize) {
        let Open { visit, since, port, .. } = self.open.remove(key);
        self.count(visit.outcome, visit.resumes, since, port);
    }

    fn count(&mut self, outcome: Outcome, resumed: bool, since: Instant, port: Option<u16>) {
        let now = Instant::now();
        self.arrivals.ended(now - self.shift.start, outcome.fault.is_some());
        if let Some((emulation, port)) = self.shift.emulation.zip(port) {
            self.lingering.push_back((now + emulation.linger, port, outcome.handshake_at));
        }
        let tally = &mut lock(self.account).tally;
        if let Some(Fault { phase, cause, detail, .. }) = outcome.fault {
            return tally.fail(FailureCount { side: Side::Client, phase, cause, detail, count: 1 });
        }
        tally.handshake_ns.add(outcome.handshake_at.expect("it succeeded") - since);
        outcome.course.last_byte_at.inspect(|&at| tally.last_byte_ns.add(at - since));
        tally.resumed += u64::from(resumed);
        tally.bytes.client += outcome.handshake_sent;
        tally.bytes.server += outcome.handshake_received;
    }

    /// Does what the clock asks for, and returns when it next will. `None` is when all is done.
    fn tidy(&mut self) -> Option<Instant> {
        let now = Instant::now();
        while let Some(&Reverse((at, key))) = self.timers.peek() {
            match self.open.get_mut(key).filter(|open| open.timer == Some(at)) {
                Some(_) if at > now => break,
                Some(open) => {
                    open.timer = None;
                    self.timers.pop();
                    self.advance(key, None);
                }
                None => drop(self.timers.pop()),
            }
        }
        while let Some(&(deadline, key)) = self.deadlines.front() {
            match self.open.get_mut(key).filter(|open| open.deadline == deadline) {
                Some(_) if deadline > now => break,
                Some(open) => {
                    open.visit.time_out();
                    self.close(key);
                }
                None => drop(self.deadlines.pop_front()),
            }
        }
        while let Some((_, port, handshake_at)) = self.lingering.pop_front_if(|(until, ..)| *until <= now) {
            let trace = self.shift.emulation.expect("only its ports linger").link.close(port);
            let tally = &mut lock(self.account).tally;
            tally.link_drops += u64::from(trace.drops > 0);
            handshake_at.inspect(|&at| tally.late_link_ns.add(trace.lateness(at)));
        }
        let next_start = self.arrivals.next().map(|due| self.shift.start + due);
        let (deadline, lingers) =
            (self.deadlines.front().map(|next| next.0), self.lingering.front().map(|next| next.0));
        [next_start, deadline, lingers, self.timers.peek().map(|next| next.0.0)].into_iter().flatten().min()
    }
}

impl Emulation {
    /// Has the link carry one more connection, and returns the address that it must come from.
    fn admit(&self, seed: u64) -> SocketAddr {
        let number = EMULATED_VISITS.fetch_add(1, Ordering::Relaxed);
        let port = EMULATED_PORTS.start() + (number % EMULATED_PORTS.len() as u64) as u16;
        // The link takes the lowest bit for the direction.
        self.link.open(port, &self.path.flow(seed.wrapping_add(2 * number), false));
        (self.path.route.client, port).into()
    }
}
