//! A real Slurm of one node, with its daemons on loopback and all their files in one folder.

use std::fs::Permissions;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::unistd::{User, getuid};

use crate::support::{Folder, PQSHAKE, Ran, Running, wait_until};

/// The running daemons, which end with it, and the folder of their files.
pub struct Cluster {
    running: Vec<Running>,
    state: Folder,
}

impl Cluster {
    /// Starts munge and Slurm from the folder that holds their programs, and waits until the node is idle.
    pub fn start(daemons: &Path) -> Self {
        let mut cluster = Self { running: Vec::new(), state: Folder::new() };
        let (state, user) = (&cluster.state, User::from_uid(getuid()).unwrap().unwrap().name);
        state.write("munge.key", [7; 64]);
        std::fs::set_permissions(state.path("munge.key"), Permissions::from_mode(0o600)).unwrap();
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let here = state.path("").display().to_string();
        let settings = format!(
            "ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmctldPort={controller} SlurmdPort={node} \
             SlurmUser={user} SlurmdUser={user} AuthInfo=socket={here}munge.socket StateSaveLocation={here}saved \
             SlurmdSpoolDir={here}spool SlurmctldPidFile={here}controller.pid SlurmdPidFile={here}node.pid \
             SlurmctldLogFile={here}controller.log SlurmdLogFile={here}node.log MailProg=/bin/true MpiDefault=none \
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny ProctrackType=proctrack/linuxproc TaskPlugin=task/none \
             SlurmdParameters=config_overrides SchedulerParameters=batch_sched_delay=0,sched_interval=1 \
             ReturnToService=2 MessageTimeout=60"
        );
        let node = "NodeName=localhost NodeAddr=127.0.0.1 CPUs=2\nPartitionName=all Nodes=ALL Default=YES State=UP\n";
        state.write("slurm.conf", format!("{}\n{node}", settings.replace(' ', "\n")));

        let munge = format!(
            "--foreground --force --key-file {here}munge.key --socket {here}munge.socket --pid-file {here}munge.pid \
             --seed-file {here}munge.seed"
        );
        let start = |name, words| {
            let mut command = cluster.command(state, daemons.join(name), words);
            Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        };
        let munge = start("munged", &munge);
        wait_until(|| state.path("munge.socket").exists());
        let daemons = vec![start("slurmctld", "-D"), start("slurmd", "-D -N localhost"), munge];
        wait_until(|| Ran::of(&mut cluster.command(state, "sinfo", "--noheader --format %T")).out.trim() == "idle");
        cluster.running = daemons;
        cluster
    }

    /// Submits the shipped batch script from `folder`, and gives the job's number.
    pub fn submit(&self, folder: &Folder, options: &str, words: &str) -> String {
        folder.write("pqshake.sbatch", include_str!("../../../../packaging/pqshake.sbatch"));
        self.ask(folder, "sbatch", &format!("--parsable {options} pqshake.sbatch {words}"))
    }

    /// Waits until every job has ended.
    pub fn wait(&self) {
        // Each task of an array has the node to itself in turn, so this may take several of the usual waits.
        let jobs = || self.ask(&self.state, "squeue", "--noheader --array --format %i").lines().count();
        while let left @ 1.. = jobs() {
            wait_until(|| jobs() < left);
        }
    }

    /// Runs a program of Slurm's from `folder`, and gives what it printed.
    pub fn ask(&self, folder: &Folder, program: &str, words: &str) -> String {
        Ran::of(&mut self.command(folder, program, words)).exits(0).out.trim().into()
    }

    fn command(&self, folder: &Folder, program: impl AsRef<Path>, words: &str) -> Command {
        let mut command = folder.command(program.as_ref(), words);
        command.env("SLURM_CONF", self.state.path("slurm.conf")).env("PQSHAKE", PQSHAKE);
        command
    }
}

impl Drop for Cluster {
    /// The jobs of a failed test would outlive the daemons.
    fn drop(&mut self) {
        if !self.running.is_empty() {
            let _ = self.command(&self.state, "scancel", "--me").output();
        }
    }
}
