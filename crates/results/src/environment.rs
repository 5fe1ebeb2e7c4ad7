//! What produced a result.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    pub pqshake_version: String,
    pub optimized_build: bool,
    /// RFC 3339, in UTC.
    pub started: String,
    pub command: String,
    pub seed: u64,
    pub cpu: Option<String>,
    pub cpu_features: Vec<String>,
    pub cpu_governor: Option<String>,
    pub cores: Option<usize>,
    pub arch: String,
    pub os: String,
    pub kernel: Option<String>,
    /// Over the minute before the run.
    pub load_average: Option<f64>,
    pub stacks: Vec<StackBuild>,
    pub tcp_nodelay: bool,
    /// The host's congestion control, which loopback cells use.
    pub loopback_cc: Option<String>,
    /// Defaults taken from environment variables, and other choices made for the user.
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackBuild {
    pub name: String,
    pub version: String,
    pub vendored: bool,
    pub build_options: String,
    /// The CPU features that the library itself detected.
    pub cpu_settings: String,
}

impl Environment {
    /// The differences that forbid pooling samples from the two, each as "what: this, not that".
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
