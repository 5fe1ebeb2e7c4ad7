//! Describes the machine and the build that produced a run.

use std::collections::HashSet;

use pqshake_analysis::source::Source;
use pqshake_results::units::{figure, plural};
use pqshake_results::{Environment, Side};

use crate::prose::listed;

/// The CPU features that cryptographic code depends on.
const FEATURES: &str =
    "aes adx bmi2 avx2 avx512f avx512ifma vaes pclmulqdq sha_ni asimd pmull sha2 sha3 sha512 sve sve2";

/// One sentence on what produced a run, or the steps of one study.
pub(crate) fn provenance(steps: &[Source]) -> String {
    let (environment, plan) = (steps[0].environment(), steps[0].plan());
    let (mut measured, mut clients) = (HashSet::new(), HashSet::new());
    for plan in steps.iter().map(Source::plan) {
        measured.extend(plan.primitives.iter().map(|primitive| &primitive.stack));
        for cell in plan.cells.iter().map(|planned| &planned.cell) {
            // A server in another process is named by its own table.
            if cell.server.is_some() {
                clients.insert(&cell.stacks.client);
            } else {
                measured.extend(Side::BOTH.map(|side| &cell.stacks[side]));
            }
        }
    }
    let versions = |used: &HashSet<&String>, role: &str| {
        let stacks = environment.stacks.iter().filter(|stack| used.contains(&stack.name));
        (!used.is_empty()).then(|| listed(&Vec::from_iter(stacks.map(|stack| stack.version.clone()))) + role)
    };
    let stacks = [versions(&measured, ""), versions(&clients, " as the client")];
    format!(
        "Measured{} with {} on {}{}; {} s, seed {}{}.",
        plan.title.as_ref().map(|title| format!(" \"{title}\"")).unwrap_or_default(),
        Vec::from_iter(stacks.into_iter().flatten()).join(", and "),
        environment.cpu.as_ref().unwrap_or(&environment.arch),
        environment.cores.map(|cores| format!(", {}", plural(cores as u64, "core"))).unwrap_or_default(),
        figure(steps.iter().map(|step| step.run.elapsed_ms).sum::<u64>() as f64 / 1e3),
        environment.seed,
        plan.shard.as_ref().map(|shard| format!("; {}", shard.share)).unwrap_or_default(),
    )
}

/// The name and the value of each fact that is known about an environment.
pub(crate) fn facts(environment: &Environment) -> Vec<(String, String)> {
    let Environment { cpu, cpu_governor, cores, arch, os, kernel, load_average, loopback_cc, .. } = environment.clone();
    let features = FEATURES.split(' ').filter(|name| environment.cpu_features.iter().any(|feature| feature == name));
    let commit = environment.pqshake_commit.as_ref().map(|commit| format!(" ({commit})")).unwrap_or_default();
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
        ("pqshake", Some(format!("{}{commit}{build}", environment.pqshake_version))),
    ];
    let mut facts: Vec<_> = general.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
    for stack in &environment.stacks {
        let parts = [("", &stack.version), (" build", &stack.build_options), (" CPU settings", &stack.cpu_settings)];
        facts.extend(parts.map(|(part, value)| (format!("{}{part}", stack.name), value.clone())));
    }
    facts.retain(|(_, value)| !value.is_empty());
    facts
}
