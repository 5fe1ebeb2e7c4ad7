//! Connections over TCP or UDP, with a readiness loop on a thread for each side.

mod client;
mod queueing;
mod route;
mod server;
mod socket;

pub(crate) use client::{Dial, EMULATED_PORTS, Ended, Sockets};
pub(crate) use route::{Path, path_seeds, shapes};

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mio::Token;

/// Other tokens are the client's port, which names a connection on both threads.
const WAKE: Token = Token(1 << 16);

/// The bytes that either side has read. A slow transfer is not a stalled one while this grows.
#[derive(Clone, Default)]
struct Progress(Arc<[AtomicU64; 2]>);

impl Progress {
    fn set(&self, side: pqshake_results::Side, bytes: u64) {
        self.0[side as usize].store(bytes, Ordering::Relaxed);
    }

    fn total(&self) -> u64 {
        self.0.iter().map(|bytes| bytes.load(Ordering::Relaxed)).sum()
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
