//! Describes the machine and the build.

use std::io;
use std::time::SystemTime;

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use pqshake_results::{Environment, StackBuild};

pub fn describe(command: String, seed: u64, notices: Vec<String>) -> Environment {
    let cpuinfo = read("/proc/cpuinfo").unwrap_or_default();
    let field = |names: &[&str]| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(name, _)| names.contains(&name.trim())).map(|(_, value)| value.trim().to_owned())
    };
    let arm_cpu = || Some(format!("ARM implementer {} part {}", field(&["CPU implementer"])?, field(&["CPU part"])?));
    let stack = |stack: &&dyn pqshake_tls::Stack| {
        let build = stack.build();
        StackBuild {
            name: stack.name().into(),
            version: build.version,
            vendored: build.vendored,
            build_options: build.options,
            cpu_settings: build.cpu_settings,
        }
    };
    Environment {
        pqshake_version: env!("CARGO_PKG_VERSION").into(),
        optimized_build: !cfg!(unoptimized),
        started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        command,
        seed,
        cpu: field(&["model name"]).or_else(arm_cpu),
        cpu_features: field(&["flags", "Features"]).unwrap_or_default().split_whitespace().map(String::from).collect(),
        cpu_governor: read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
        cores: std::thread::available_parallelism().ok().map(usize::from),
        arch: std::env::consts::ARCH.into(),
        os: std::env::consts::OS.into(),
        kernel: nix::sys::utsname::uname().ok().map(|system| system.release().to_string_lossy().into()),
        load_average: read("/proc/loadavg").and_then(|loads| loads.split(' ').next()?.parse().ok()),
        stacks: pqshake_tls::stacks().iter().map(stack).collect(),
        tcp_nodelay: true,
        loopback_cc: read("/proc/sys/net/ipv4/tcp_congestion_control"),
        notices,
    }
}

/// If this is refused and descriptors run out, the results say so.
pub(crate) fn allow_most_descriptors() {
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most));
}

/// The system's message for an error, with the remedy if the cause is one of this machine's limits.
pub fn with_remedy(error: &io::Error) -> String {
    let remedy = match error.raw_os_error().map(Errno::from_raw) {
        Some(Errno::EMFILE) => "; raise `ulimit -n`, or make fewer connections at a time",
        Some(Errno::ENFILE) => "; raise the sysctl fs.file-max, or make fewer connections at a time",
        Some(Errno::EADDRNOTAVAIL | Errno::EADDRINUSE) => "; widen the sysctl net.ipv4.ip_local_port_range",
        Some(Errno::ENOBUFS | Errno::ENOMEM) => "; free some memory, or make fewer connections at a time",
        _ => "",
    };
    format!("{error}{remedy}")
}

fn read(path: &str) -> Option<String> {
    std::fs::read_to_string(path).ok().map(|text| text.trim().into())
}
