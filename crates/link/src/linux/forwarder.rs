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

/// Receiving and delivering alternate in batches of this size, so that a burst stalls neither.
const BATCH_PACKETS: usize = 64;

/// An idle core wakes late, in a virtual machine by half a millisecond. So the thread tracks the 80th percentile of
/// that delay in steps of this size, ends its sleep that much early, and spins for the rest.
const STEP: Duration = Duration::from_micros(10);
const MAX_OVERSLEEP: Duration = Duration::from_millis(1);

/// Starts the forwarding thread, which runs until the process ends.
pub(super) fn spawn(mut ports: [Port; 2], flows: Arc<Mutex<Flows>>) -> io::Result<()> {
    let forward = move || {
        sys::ask_for_prompt_wakeups();
        let mut oversleep = Duration::ZERO;
        loop {
            receive_batch(&mut ports, &flows);
            deliver_batch(&ports, &flows);
            let due = lock(&flows).next_due();
            let wait = due.map(|due| due.saturating_duration_since(Instant::now() + oversleep));
            if wait == Some(Duration::ZERO) {
                thread::yield_now();
                continue;
            }
            let mut readable = ports.each_ref().map(|port| PollFd::new(port.as_fd(), PollFlags::POLLIN));
            // An interrupted wait only starts the next iteration early.
            if let (Ok(0), Some(due)) = (ppoll(&mut readable, wait.map(Into::into), None), due) {
                let late = Instant::now() > due;
                oversleep =
                    if late { (oversleep + 4 * STEP).min(MAX_OVERSLEEP) } else { oversleep.saturating_sub(STEP) };
            }
        }
    };
    thread::Builder::new().name("link".into()).spawn(forward).map(drop)
}

/// Admits waiting packets. A packet's delay counts from when the kernel saw it, so waking this thread adds nothing.
fn receive_batch(ports: &mut [Port; 2], flows: &Mutex<Flows>) {
    for (sender, port) in End::BOTH.into_iter().zip(ports) {
        let mut taken = 0;
        while taken < BATCH_PACKETS
            && let Some((packet, seen)) = port.receive()
        {
            let age = SystemTime::now().duration_since(seen).unwrap_or_default();
            let now = Instant::now();
            lock(flows).admit(sender, packet, now.checked_sub(age).unwrap_or(now));
            taken += 1;
        }
        // The ring cannot have overflowed unless it held a whole batch.
        if taken == BATCH_PACKETS {
            lock(flows).drops += port.drops();
        }
    }
}

fn deliver_batch(ports: &[Port; 2], flows: &Mutex<Flows>) {
    for _ in 0..BATCH_PACKETS {
        let Some((receiver, packet)) = lock(flows).take_due(Instant::now()) else {
            return;
        };
        if ports[receiver as usize].send(&packet).is_err() {
            lock(flows).drops += 1;
        }
    }
}
