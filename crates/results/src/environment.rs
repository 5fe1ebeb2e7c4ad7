//! The machine, the build and the command that produced a result.

use serde::{Deserialize, Serialize};

/// What produced a run. A fact that this system does not give is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    pub pqshake_version: String,
    /// The abbreviated hash of the commit that pqshake was built from, with `-dirty` if its sources had changes.
    #[serde(default)]
    pub pqshake_commit: Option<String>,
    pub optimized_build: bool,
    /// The time at which the run began, in UTC, as RFC 3339 writes it.
    pub started: String,
    /// The command line.
    pub command: String,
    pub seed: u64,
    pub cpu: Option<String>,
    pub cpu_features: Vec<String>,
    pub cpu_governor: Option<String>,
    pub cores: Option<usize>,
    pub arch: String,
    pub os: String,
    pub kernel: Option<String>,
    /// The machine's load average over the minute before the run.
    pub load_average: Option<f64>,
    /// The TLS libraries in this build.
    pub stacks: Vec<StackBuild>,
    pub tcp_nodelay: bool,
    /// The host's congestion control, which loopback cells use.
    pub loopback_cc: Option<String>,
    /// Defaults taken from environment variables, and other choices made for the user.
    pub notices: Vec<String>,
}

/// How one TLS library was built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackBuild {
    pub name: String,
    pub version: String,
    /// Whether the library was compiled with pqshake, and not taken from the system.
    pub vendored: bool,
    pub build_options: String,
    /// The CPU features that the library itself detected.
    pub cpu_settings: String,
}

impl Environment {
    /// The differences that forbid pooling samples from two environments, each as "what: this, not that".
    pub fn conflicts_with(&self, other: &Self) -> Vec<String> {
        let facts = |env: &Self| {
            let stacks: Vec<_> = env.stacks.iter().map(|stack| stack.version.as_str()).collect();
            [
                ("CPU", env.cpu.clone().unwrap_or_default()),
                ("kernel", env.kernel.clone().unwrap_or_default()),
                ("libraries", stacks.join(", ")),
                ("pqshake", env.pqshake_version.clone()),
                ("optimised build", env.optimized_build.to_string()),
            ]
        };
        let pairs = facts(self).into_iter().zip(facts(other));
        pairs.filter(|(a, b)| a != b).map(|((what, this), (_, that))| format!("{what}: {this}, not {that}")).collect()
    }
}
