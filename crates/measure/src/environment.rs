//! Describes the machine and the build.

use std::time::SystemTime;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
pub use pqshake_net::with_remedy;
use pqshake_results::{Environment, StackBuild};

/// The machine and the build as they are now, for the header of a run.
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
        // Only the last crate knows it, so that a new commit rebuilds no other.
        pqshake_commit: None,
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

/// Raises the limit on open files as far as is allowed. If descriptors still run out, the results say so.
pub(crate) fn raise_descriptor_limit() {
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard));
}

fn read(path: &str) -> Option<String> {
    std::fs::read_to_string(path).ok().map(|text| text.trim().into())
}
