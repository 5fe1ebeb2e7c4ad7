//! The list of all settings: the axes, which `results` declares, and the others, which are declared here.

use std::sync::LazyLock;

use pqshake_results::axes::Command::{CertsNew, Explain, Load, Memory, Primitives, Probe, Serve, Timing};
use pqshake_results::axes::Takes::{Files, One, Switch};
use pqshake_results::axes::{AXIS_KEYS, Key, Section};

#[rustfmt::skip]
static OTHER_KEYS: &[Key] = &[
    Key::new(Section::Providers, "provider", Files,
        "Load an external OpenSSL provider, such as oqsprovider.so, and add its algorithms"),
    Key::new(Section::Passphrase, "passphrase-file", One("FILE"),
        "A file whose first line opens an encrypted key or PKCS#12 bundle [default: $PQSHAKE_PASSPHRASE, or a prompt]"),

    Key::new(Section::Load, "connections", One("N"),
        "Closed loop: keep this many connections open [default: enough to saturate the server]"),
    Key::new(Section::Load, "rate", One("RATE"),
        "Start this many connections a second, as open-loop Poisson arrivals; times are corrected for coordinated \
         omission"),
    Key::new(Section::Load, "sustainable", Switch,
        "Lower --rate to 80% of the slowest configuration's capacity, if that is less"),
    Key::new(Section::Load, "objective", One("TIME"),
        "Search for the highest rate at which the p99 of handshake time is under this, such as 50ms; or p50:10ms, \
         p95:20ms"),
    Key::new(Section::Load, "duration", One("TIME"),
        "The length of the main phase of load on each configuration; the other phases add to it [default: 10s divided \
         among the configurations, at least 3s each]")
        .also_in(&[Serve]),
    Key::new(Section::Load, "threads", One("N"), "The client's threads [default: one for each of its cores]")
        .also_in(&[Serve]),
    Key::new(Section::Load, "server-cores", One("N"),
        "The server's cores [default: 1, or those that --server-pid may use]"),
    Key::new(Section::Load, "server-pid", One("PID"), "Watch the CPU and memory of this process and its children"),
    Key::new(Section::Load, "size-for", One("RATE"),
        "Predict the cores needed for this many handshakes a second [default: 10000]"),
    Key::new(Section::Load, "headroom", One("PERCENT"),
        "Count cores so that this share of them stays idle, such as 30% [default: 0%]"),

    Key::new(Section::Sampling, "samples", One("N"),
        "Take this many samples of each configuration, in place of --precision")
        .also_in(&[Memory, Primitives, Timing]),
    Key::new(Section::Sampling, "precision", One("PERCENT"),
        "Stop when the 95% confidence interval of every ratio is within this, either way [default: 1%]"),
    Key::new(Section::Sampling, "window", One("TIME"),
        "Also give the connections completed in this time, extrapolated from each round"),
    Key::new(Section::Sampling, "windows", One("N"),
        "Count connections in N whole windows, in place of --samples and --precision"),
    Key::new(Section::Sampling, "baseline", One("KEX+SIG"),
        "The pair of algorithms that the others are compared with [default: the first]")
        .also_in(&[Load]),
    Key::new(Section::Sampling, "timeout", One("TIME"),
        "Limit on a handshake, and on a stall after it [default: 10s, more on slow paths]")
        .also_in(&[Load, Explain, Probe]),

    Key::new(Section::Run, "budget", One("TIME"),
        "Limit on the time spent sampling, such as 60s [default: about 2.5s for each configuration, at least 10s in all]")
        .also_in(&[Primitives, Timing]),
    Key::new(Section::Run, "repeat", One("N"),
        "Sample in N fresh processes, and widen confidence intervals by their differences [default: 1, and 10 with \
         --fail-above]")
        .also_in(&[Primitives]),
    Key::new(Section::Run, "seed", One("N"),
        "Fixes the order of configurations and the losses of emulated paths [default: random]")
        .also_in(&[Load, Explain, Primitives, Timing]),
    Key::new(Section::Run, "sequential", Switch, "Never overlap handshakes on an emulated path"),
    Key::new(Section::Run, "jobs", One("N"),
        "Sample up to N configurations at once, each on its own cores and in turn with its baseline. This applies in \
         memory and on loopback, and not to a --target [default: 1]"),
    Key::new(Section::Run, "count", One("WHAT"),
        "instructions: also count those, with the CPU's performance counters or else under Callgrind; callgrind: \
         always under Callgrind. This takes time beyond --budget")
        .also_in(&[Primitives]),
    Key::new(Section::Run, "fail-above", One("PERCENT"),
        "Judge each later build of --libssl, --impl, --provider or --server-binary against the first, and exit with 1 \
         if a configuration is worse by more than this")
        .also_in(&[Load, Primitives]),
    Key::new(Section::Run, "strict", Switch,
        "With --fail-above, exit with 3 if a configuration is inconclusive or missing")
        .also_in(&[Load, Primitives]),

    Key::new(Section::Output, "dry-run", Switch, "Show the configurations and the expected time, and measure nothing")
        .not_in(&[Memory, Primitives, Timing]),
    Key::new(Section::Output, "out", One("DIR"), "Where results go [default: a new folder in pqshake-results]")
        .also_in(&[Serve, CertsNew]),
    Key::new(Section::Output, "resume", Switch, "Complete the run in --out"),
    Key::new(Section::Output, "shard", One("I/N"),
        "Measure the Ith of N even parts of the plan [default: from a Slurm job array]"),
    Key::new(Section::Output, "format", One("FORMAT"), "table, json, csv or markdown [default: table]")
        .also_in(&[Explain, Probe, CertsNew]),
    Key::new(Section::Output, "details", Switch, 
        "Print every table and note, and the method, in place of a summary of one screen"),
];

/// Every setting, section by section.
pub fn keys() -> impl Iterator<Item = &'static Key> + Clone {
    static ALL: LazyLock<Vec<&Key>> = LazyLock::new(|| {
        let mut all: Vec<_> = AXIS_KEYS.iter().chain(OTHER_KEYS).collect();
        all.sort_by_key(|key| key.section);
        all
    });
    ALL.iter().copied()
}

/// The setting of a name that the code gives, and not the user. It panics if there is none.
pub fn key(name: &str) -> &'static Key {
    keys().find(|key| key.name == name).unwrap_or_else(|| panic!("there is no setting {name}"))
}

#[test]
fn no_two_settings_have_names_that_a_study_would_take_for_the_same() {
    let names: std::collections::HashSet<_> = keys().map(|key| pqshake_catalogue::normalize(key.name)).collect();
    assert_eq!(names.len(), keys().count());
}
