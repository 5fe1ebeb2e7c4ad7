//! Counts at `malloc`, through `c/watch.c`, since some C code bypasses the stacks' own hooks.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::LazyLock;

use nix::libc;
use pqshake_results::Footprint;

use super::gauged::Gauge;

type Watch = unsafe extern "C" fn(*mut Ledger) -> *mut Ledger;

/// `None` unless the library was preloaded into this process.
static WATCH: LazyLock<Option<Watch>> = LazyLock::new(|| {
    // SAFETY: only our library has a symbol of this name, and it has this type.
    unsafe { std::mem::transmute::<*mut c_void, _>(libc::dlsym(libc::RTLD_DEFAULT, c"pqshake_watch".as_ptr())) }
});

/// Has the command load the library. The file must stay open until the command has started.
#[cfg(glibc)]
pub(crate) fn preload(command: &mut Command) -> io::Result<Option<File>> {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    use nix::sys::memfd::{MFdFlags, memfd_create};

    let mut library = File::from(memfd_create(c"watch.so", MFdFlags::empty())?);
    library.write_all(include_bytes!(concat!(env!("OUT_DIR"), "/watch.so")))?;
    command.env("LD_PRELOAD", format!("/proc/self/fd/{}", library.as_raw_fd()));
    Ok(Some(library))
}

#[cfg(not(glibc))]
pub(crate) fn preload(_: &mut Command) -> io::Result<Option<File>> {
    Ok(None)
}

/// It counts the bytes asked for, without the allocator's own overhead.
#[repr(C)]
pub(super) struct Ledger {
    note: extern "C" fn(&mut Self, usize, usize, usize),
    /// The sizes of the live blocks, by address.
    blocks: HashMap<usize, u64>,
    /// Its idle bytes are those live now.
    counts: Footprint,
}

impl Ledger {
    pub fn new() -> Option<Self> {
        WATCH.map(|_| Self { note: Self::note, blocks: HashMap::new(), counts: Footprint::default() })
    }

    pub fn footprint(&self) -> Footprint {
        self.counts
    }

    /// A block from before the handshake is set-up, even when the handshake frees it.
    extern "C" fn note(&mut self, freed: usize, made: usize, size: usize) {
        let counts = &mut self.counts;
        if let Some(size) = self.blocks.remove(&freed) {
            counts.frees += 1;
            counts.heap_idle_bytes -= size;
        }
        if made != 0 {
            self.blocks.insert(made, size as u64);
            counts.allocations += 1;
            counts.heap_total_bytes += size as u64;
            counts.heap_idle_bytes += size as u64;
            counts.heap_peak_bytes = counts.heap_peak_bytes.max(counts.heap_idle_bytes);
        }
    }
}

impl Gauge for Ledger {
    fn during<T>(&mut self, call: impl FnOnce() -> T) -> T {
        watched(Some(self), call)
    }
}

pub(super) fn uncounted<T>(call: impl FnOnce() -> T) -> T {
    watched(None, call)
}

fn watched<T>(ledger: Option<&mut Ledger>, call: impl FnOnce() -> T) -> T {
    struct Restore(Watch, *mut Ledger);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the earlier ledger is still lent, by a call further up.
            unsafe { self.0(self.1) };
        }
    }

    // SAFETY: the ledger is lent for the whole call, and taken away again even if that panics.
    let _restore = WATCH.map(|watch| Restore(watch, unsafe { watch(ledger.map_or(null_mut(), |ledger| ledger)) }));
    call()
}
