//! What one handshake takes of the call stack and of the heap, on each side.
//!
//! The two are measured in separate handshakes, because counting allocations takes stack itself.

mod gauged;
mod heap;
mod stack;

use std::sync::{Arc, Mutex};

use pqshake_results::{EndStatus, Footprint, Sides};

pub(crate) use heap::preload;

use crate::connection::memory::Memory;
use crate::connection::{Keep, Setup};
use crate::trial::succeeded;
use gauged::{Gauge, Gauged};

pub(crate) fn weigh(setup: &Setup, memory: &mut Memory) -> Result<Sides<Footprint>, EndStatus> {
    let ledgers = Sides::try_each(|_| heap::Ledger::new()).ok_or_else(|| {
        EndStatus::unsupported("allocations are counted only on Linux with glibc, and with /proc mounted")
    })?;
    let stacks = connect(setup, memory, Sides::each(|_| stack::Painted::new()), stack::Painted::high_water_bytes)?;
    let heaps = connect(setup, memory, ledgers, heap::Ledger::footprint)?;
    Ok(Sides::each(|side| Footprint { stack_bytes: stacks[side], ..heaps[side] }))
}

fn connect<G: Gauge, T>(
    setup: &Setup,
    memory: &mut Memory,
    gauges: Sides<G>,
    read: fn(&G) -> T,
) -> Result<Sides<T>, EndStatus> {
    let gauges = Sides { client: Arc::new(Mutex::new(gauges.client)), server: Arc::new(Mutex::new(gauges.server)) };
    let setup = setup.wrapped(|side, inner| Arc::new(Gauged { inner, gauge: gauges[side].clone() }));
    succeeded(memory.connect(&Arc::new(setup), Keep::Counts))?;
    Ok(Sides::each(|side| read(&gauged::lock(&gauges[side]))))
}
