//! Counts heap allocations at `malloc`, through `c/watch.c`, since some C code bypasses the stacks' own hooks.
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

use super::gauge::Gauge;

type Watch = unsafe extern "C" fn(*mut HeapCounter) -> *mut HeapCounter;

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

/// Counts the allocations of one side: the bytes asked for, without the allocator's own overhead.
#[repr(C)]
pub(super) struct HeapCounter {
    note: extern "C" fn(&mut Self, usize, usize, usize),
    /// The sizes of the live blocks, by address.
    blocks: HashMap<usize, u64>,
    /// The counts so far. `heap_idle_bytes` is what is allocated now.
    counts: Footprint,
}

impl HeapCounter {
    /// `None` where allocations cannot be counted.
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

impl Gauge for HeapCounter {
    fn during<T>(&mut self, call: impl FnOnce() -> T) -> T {
        watched(Some(self), call)
    }
}

/// Makes a call whose allocations are not counted.
pub(super) fn uncounted<T>(call: impl FnOnce() -> T) -> T {
    watched(None, call)
}

fn watched<T>(counter: Option<&mut HeapCounter>, call: impl FnOnce() -> T) -> T {
    struct Restore(Watch, *mut HeapCounter);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the earlier counter is still borrowed, by a call further up.
            unsafe { self.0(self.1) };
        }
    }

    // SAFETY: the counter is borrowed for the whole call, and uninstalled again even if that panics.
    let _restore = WATCH.map(|watch| Restore(watch, unsafe { watch(counter.map_or(null_mut(), |counter| counter)) }));
    call()
}
