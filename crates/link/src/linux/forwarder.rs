//! The thread that carries packets between the two ends.

use std::os::fd::AsFd;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use nix::poll::{PollFd, PollFlags, ppoll};

use super::flows::Flows;
use super::lock;
use super::sys::{self, Port};
use crate::End;

/// Taking in and passing on alternate in runs of this length, so that a burst stalls neither.
const RUN_PACKETS: usize = 64;

/// An idle core wakes late, in a virtual machine by half a millisecond. So the thread learns by how
/// much in four wake-ups of five, in steps of this size, ends its sleep that early, and stays awake.
const STEP: Duration = Duration::from_micros(10);
const MAX_OVERSLEEP: Duration = Duration::from_millis(1);

/// The thread runs until the process ends.
pub(super) fn spawn(mut ports: [Port; 2], flows: Arc<Mutex<Flows>>) -> io::Result<()> {
    let forward = move || {
        sys::ask_for_prompt_wakeups();
        let mut oversleep = Duration::ZERO;
        loop {
            take_in(&mut ports, &flows);
            pass_on(&ports, &flows);
            let due = lock(&flows).next_due();
            let wait = due.map(|due| due.saturating_duration_since(Instant::now() + oversleep));
            if wait == Some(Duration::ZERO) {
                thread::yield_now();
                continue;
            }
            let mut readable = ports.each_ref().map(|port| PollFd::new(port.as_fd(), PollFlags::POLLIN));
            // An interrupted wait only means an early turn.
            if let (Ok(0), Some(due)) = (ppoll(&mut readable, wait.map(Into::into), None), due) {
                let late = Instant::now() > due;
                oversleep =
                    if late { (oversleep + 4 * STEP).min(MAX_OVERSLEEP) } else { oversleep.saturating_sub(STEP) };
            }
        }
    };
    thread::Builder::new().name("link".into()).spawn(forward).map(drop)
}

/// A packet's delay counts from when the kernel saw it, so the time to wake this thread adds nothing.
fn take_in(ports: &mut [Port; 2], flows: &Mutex<Flows>) {
    for (sender, port) in End::BOTH.into_iter().zip(ports) {
        let mut taken = 0;
        while taken < RUN_PACKETS
            && let Some((packet, seen)) = port.receive()
        {
            let age = SystemTime::now().duration_since(seen).unwrap_or_default();
            let now = Instant::now();
            lock(flows).admit(sender, packet, now.checked_sub(age).unwrap_or(now));
            taken += 1;
        }
        // The ring cannot have overflowed unless it held a whole run.
        if taken == RUN_PACKETS {
            lock(flows).drops += port.drops();
        }
    }
}

fn pass_on(ports: &[Port; 2], flows: &Mutex<Flows>) {
    for _ in 0..RUN_PACKETS {
        let Some((receiver, packet)) = lock(flows).take_due(Instant::now()) else {
            return;
        };
        if ports[receiver as usize].send(&packet).is_err() {
            lock(flows).drops += 1;
        }
    }
}
