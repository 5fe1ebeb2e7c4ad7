//! Anonymous user and network namespaces.

use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::{io, panic, thread};

use nix::sched::{CloneFlags, setns, unshare};
use nix::unistd::Uid;

use super::refused;
use crate::LinkError;

/// Moves the process into a new user namespace, which gives it every right over the network namespaces made there, and
/// none over the host.
pub(super) fn enter_user_namespace() -> Result<(), LinkError> {
    match unshare(CloneFlags::CLONE_NEWUSER) {
        // Root may have the rights already; the next step tells.
        Err(_) if Uid::effective().is_root() => Ok(()),
        result => result.map_err(refused("make a user namespace")),
    }
}

/// A network namespace, which lasts as long as this handle or a thread in it.
pub(super) struct Namespace(File);

impl Namespace {
    pub fn new() -> Result<Self, LinkError> {
        let made = on_a_thread(|| {
            unshare(CloneFlags::CLONE_NEWNET)?;
            File::open("/proc/thread-self/ns/net")
        });
        made.map(Self).map_err(refused("make a network namespace"))
    }

    pub fn enter(&self) -> io::Result<()> {
        Ok(setns(&self.0, CloneFlags::CLONE_NEWNET)?)
    }

    /// Does `work` inside, and leaves the calling thread where it is.
    pub fn run<T: Send>(
        &self,
        action: &'static str,
        work: impl FnOnce() -> io::Result<T> + Send,
    ) -> Result<T, LinkError> {
        on_a_thread(|| self.enter().and_then(|()| work())).map_err(refused(action))
    }

    pub fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

fn on_a_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| panic::resume_unwind(panic))
}
