//! Stands in on systems where pqshake can neither pin nor monitor a process. `linux.rs` documents each item.

use std::time::Duration;

pub(crate) fn cores_of(_pid: i32) -> Vec<usize> {
    (0..std::thread::available_parallelism().map_or(1, usize::from)).collect()
}

pub(crate) fn pin(_: &[usize]) -> bool {
    false
}

pub(crate) fn are_siblings(a: usize, b: usize) -> bool {
    a == b
}

#[derive(Clone, Copy)]
pub(crate) struct ProcessTree(pub i32);

impl ProcessTree {
    pub fn cpu(self) -> Option<Duration> {
        None
    }

    pub fn memory_bytes(self) -> Option<u64> {
        None
    }
}
