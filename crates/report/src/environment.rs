//! Describes the machine and the build that produced a run.

use pqshake_results::Environment;

/// The CPU features that cryptographic code depends on.
const FEATURES: &str =
    "aes adx bmi2 avx2 avx512f avx512ifma vaes pclmulqdq sha_ni asimd pmull sha2 sha3 sha512 sve sve2";

/// The name and the value of each fact that is known about an environment.
pub(crate) fn facts(environment: &Environment) -> Vec<(String, String)> {
    let Environment { cpu, cpu_governor, cores, arch, os, kernel, load_average, loopback_cc, .. } = environment.clone();
    let features = FEATURES.split(' ').filter(|name| environment.cpu_features.iter().any(|feature| feature == name));
    let build = if environment.optimized_build { "" } else { ", not optimised" };
    let general = [
        ("CPU", cpu),
        ("architecture", Some(arch)),
        ("cores", cores.map(|cores| cores.to_string())),
        ("CPU features", Some(Vec::from_iter(features).join(" "))),
        ("CPU governor", cpu_governor),
        ("system", Some(format!("{os} {}", kernel.unwrap_or_default()))),
        ("load before the run", load_average.map(|load| format!("{load:.1}"))),
        ("congestion control on loopback", loopback_cc),
        ("pqshake", Some(format!("{}{build}", environment.pqshake_version))),
    ];
    let mut facts: Vec<_> = general.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
    for stack in &environment.stacks {
        let parts = [("", &stack.version), (" build", &stack.build_options), (" CPU settings", &stack.cpu_settings)];
        facts.extend(parts.map(|(part, value)| (format!("{}{part}", stack.name), value.clone())));
    }
    facts.retain(|(_, value)| !value.is_empty());
    facts
}
