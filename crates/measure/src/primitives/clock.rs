//! Times one call.

#![allow(unsafe_code)]

use std::hint::black_box;
use std::time::{Duration, Instant};

/// The name of the cycle counter. It ticks at the CPU's nominal rate, whatever rate the core runs at.
pub(super) const COUNTER: Option<&str> = if cfg!(target_arch = "x86_64") { Some("time-stamp counter") } else { None };

/// How long one call took.
pub(super) struct Elapsed {
    pub time: Duration,
    pub cycles: Option<u64>,
}

/// Times a call. What it returns is dropped outside the timed region.
pub(super) fn timed<T>(call: impl FnOnce() -> T) -> (T, Elapsed) {
    let (start, first) = (Instant::now(), cycles());
    let value = black_box(call());
    let cycles = cycles().zip(first).map(|(last, first)| last.saturating_sub(first));
    (value, Elapsed { time: start.elapsed(), cycles })
}

fn cycles() -> Option<u64> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, which writes only the word that it is given.
    return Some(unsafe { std::arch::x86_64::__rdtscp(&mut 0) });
    #[cfg(not(target_arch = "x86_64"))]
    None
}
