//! The processes and the folder of a server or a browser, none of which outlives pqshake.
//!
//! A shell leads their process group and waits for the end of a pipe. That comes even with `kill -9`.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, Uid};
use tempfile::TempDir;

/// The script of the shell. It ignores signals, because Apache sends them to its whole group.
const SUPERVISOR: &str = r#"trap '' TERM HUP USR1; read -r _; rm -rf -- "$1"; kill -s KILL 0"#;

/// How long a server gets to end by itself, and so to flush its logs.
const GRACE: Duration = Duration::from_secs(3);

/// The process group of one server, with its temporary folder.
pub(crate) struct ProcessGroup {
    supervisor: Child,
    server: Option<Child>,
    folder: TempDir,
}

impl ProcessGroup {
    pub fn new() -> io::Result<Self> {
        let mut folder = tempfile::Builder::new();
        let folder = folder.prefix("pqshake-").permissions(PermissionsExt::from_mode(0o700)).tempdir_in(parent())?;
        let mut supervisor = Command::new("/bin/sh");
        supervisor
            .args(["-c", SUPERVISOR, "sh"])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(Self { supervisor: supervisor.process_group(0).spawn()?, server: None, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn spawn(&mut self, server: &mut Command) -> io::Result<()> {
        self.server = Some(server.process_group(self.supervisor.id() as i32).spawn()?);
        Ok(())
    }

    pub fn pid(&self) -> i32 {
        self.server.as_ref().expect("it was spawned").id() as i32
    }

    /// How the server has ended; `None` while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.server.as_mut()?.try_wait().ok()?
    }
}

/// Where the folder goes. Under root, a server's workers are another user, who cannot reach a page below a private `TMPDIR`.
fn parent() -> PathBuf {
    let may_be_entered = |folder: &Path| folder.metadata().is_ok_and(|own| own.permissions().mode() & 0o001 != 0);
    let folder = std::env::temp_dir();
    let is_private = folder.canonicalize().is_ok_and(|folder| !folder.ancestors().all(may_be_entered));
    if is_private && Uid::effective().is_root() { "/tmp".into() } else { folder }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if self.server.is_some() && self.status().is_none() && kill(Pid::from_raw(self.pid()), Signal::SIGTERM).is_ok()
        {
            let asked = Instant::now();
            while self.status().is_none() && asked.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        // The supervisor has not been waited for, so its number is still this group's.
        let _ = killpg(Pid::from_raw(self.supervisor.id() as i32), Signal::SIGKILL);
        self.server.iter_mut().chain([&mut self.supervisor]).for_each(|process| drop(process.wait()));
    }
}
