//! Pins threads to cores, and reads the CPU time and memory of processes, on Linux.

use std::collections::HashMap;
use std::time::Duration;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use procfs::process::{Process, Stat, all_processes};

/// The cores that a process may use; 0 is the calling thread.
pub(crate) fn cores_of(pid: i32) -> Vec<usize> {
    let set = sched_getaffinity(Pid::from_raw(pid)).unwrap_or_default();
    (0..CpuSet::count()).filter(|&core| set.is_set(core) == Ok(true)).collect()
}

/// Pins the calling thread, and all that it starts from now on, to these cores, and returns whether that worked.
pub(crate) fn pin(cores: &[usize]) -> bool {
    let mut set = CpuSet::new();
    cores.iter().try_for_each(|&core| set.set(core)).and_then(|()| sched_setaffinity(Pid::from_raw(0), &set)).is_ok()
}

/// Whether two logical CPUs are the same core, or hardware threads of one.
pub(crate) fn are_siblings(a: usize, b: usize) -> bool {
    let list = |core| std::fs::read(format!("/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")).ok();
    a == b || list(a).is_some_and(|siblings| Some(siblings) == list(b))
}

/// A process with all its descendants.
#[derive(Clone, Copy)]
pub(crate) struct ProcessTree(pub i32);

impl ProcessTree {
    /// Their CPU time, with that of descendants that have ended. `None` once the first process is gone.
    pub fn cpu(self) -> Option<Duration> {
        let of = |stat: &Stat| {
            let running = clock_getcpuclockid(Pid::from_raw(stat.pid)).and_then(|clock| clock.now());
            let ended_s = (stat.cutime + stat.cstime) as f64 / procfs::ticks_per_second() as f64;
            running.map_or(Duration::ZERO, Duration::from) + Duration::from_secs_f64(ended_s)
        };
        Some(self.tree()?.iter().map(of).sum())
    }

    /// The proportional set size, in which pages that the processes share count once.
    pub fn memory_bytes(self) -> Option<u64> {
        let of = |stat: &Stat| {
            let rollup = Process::new(stat.pid).ok()?.smaps_rollup().ok()?;
            rollup.memory_map_rollup.iter().next()?.extension.map.get("Pss").copied()
        };
        self.tree()?.iter().filter(|stat| stat.state != 'Z').map(of).sum()
    }

    fn tree(self) -> Option<Vec<Stat>> {
        let mut tree = vec![Process::new(self.0).ok()?.stat().ok()?];
        let mut children: HashMap<i32, Vec<Stat>> = HashMap::new();
        for stat in all_processes().ok()?.filter_map(|process| process.ok()?.stat().ok()) {
            children.entry(stat.ppid).or_default().push(stat);
        }
        let mut done = 0;
        while let Some(parent) = tree.get(done) {
            tree.extend(children.remove(&parent.pid).unwrap_or_default());
            done += 1;
        }
        Some(tree)
    }
}
