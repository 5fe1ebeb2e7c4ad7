//! Turns the settings of `primitives` and `timing` into a plan.

use std::collections::HashSet;

use pqshake_catalogue::{Algorithm, Catalogue, Kind, fold};
use pqshake_results::{Contrast, Operation, Plan, Primitive};
use pqshake_tls::Stack;

use crate::plan::{empty_plan, levels};
use crate::providers::Implementations;
use crate::settings::{Command, InputError, Layer, units};

/// One of each family that is or will be standard, beside what it would replace.
const DEFAULT_ALGORITHMS: &str = "X25519 P-256 ML-KEM-512 ML-KEM-768 ML-KEM-1024 X25519MLKEM768 HQC-128 FrodoKEM-640-AES \
                                  RSA-2048 ECDSA-P256 Ed25519 ML-DSA-44 ML-DSA-65 ML-DSA-87 Falcon-512 SLH-DSA-SHA2-128f";

/// `names` are algorithms of either kind, or `all`.
pub fn plan(
    command: Command,
    names: &[String],
    settings: &Layer,
    catalogue: &Catalogue,
    seed: u64,
) -> Result<Plan, InputError> {
    let mut plan = empty_plan(settings, seed)?;
    let known = Implementations::with(&plan.providers)?;
    let mut implementations = settings.list("impl", |text| known.named(text).map(Some))?;
    if implementations.is_empty() {
        implementations.push(None);
    }
    let mut stacks = settings.list("stack", pqshake_tls::stack)?;
    if stacks.is_empty() {
        stacks.push(pqshake_tls::stacks()[0]);
    }
    let samples = settings.one("samples", |text| units::whole(text, 1..=10_000_000))?;
    let samples = samples.unwrap_or(if command == Command::Primitives { 10_000 } else { 100_000 });

    let mut seen = HashSet::new();
    for algorithm in algorithms(names, settings, catalogue)? {
        let name = &algorithm.about().name;
        plan.algorithms.add(algorithm);
        let choices = stacks.iter().flat_map(|&stack| implementations.iter().map(move |choice| (stack, choice)));
        let mut choices: Vec<_> =
            choices.map(|(stack, choice)| (stack, choice, code(algorithm, stack, choice.as_deref()))).collect();
        // A stack that lacks it is only worth a row if all do, and the same code is measured once.
        let any_has_it = choices.iter().any(|(.., code)| code.is_some());
        choices.retain(|(.., code)| code.is_some() == any_has_it && seen.insert((name, code.clone())));
        for (stack, implementation, _) in choices {
            plan.primitives.extend(operations(command, algorithm).into_iter().map(|(operation, contrast)| Primitive {
                algorithm: name.clone(),
                stack: stack.name().into(),
                implementation: implementation.clone(),
                operation,
                contrast,
                samples,
            }));
        }
    }
    Ok(plan)
}

fn algorithms<'a>(
    names: &[String],
    settings: &Layer,
    catalogue: &'a Catalogue,
) -> Result<Vec<Algorithm<'a>>, InputError> {
    let (levels, mut all) = (levels(settings)?, Vec::new());
    for name in names.iter().filter(|name| !name.trim().is_empty()) {
        match fold(name).as_str() {
            "all" => all.extend(catalogue.algorithms()),
            _ => all.push(catalogue.algorithm(name).map_err(InputError::of)?),
        }
    }
    all.extend(settings.list("kex", |name| catalogue.kex(name).map(Algorithm::Kex))?);
    all.extend(settings.list("sig", |name| catalogue.sig(name).map(Algorithm::Sig))?);
    if all.is_empty() {
        all = match levels.is_empty() {
            true => DEFAULT_ALGORITHMS.split(' ').filter_map(|name| catalogue.algorithm_named(name)).collect(),
            false => catalogue.algorithms().collect(),
        };
    }
    all.retain(|algorithm| levels.is_empty() || levels.contains(&algorithm.about().pairing_level()));
    match settings.first("level").filter(|_| all.is_empty()) {
        Some(level) => Err(level.origin.error("no algorithm given has one of these levels; see \"pqshake list\"")),
        None => Ok(all),
    }
}

fn code(algorithm: Algorithm, stack: &dyn Stack, implementation: Option<&str>) -> Option<String> {
    match algorithm {
        Algorithm::Kex(kex) => stack.kem(kex, implementation).ok().map(|built| built.code.name),
        Algorithm::Sig(sig) => stack.signature(sig, implementation).ok().map(|built| built.code.name),
    }
}

fn operations(command: Command, algorithm: Algorithm) -> Vec<(Operation, Option<Contrast>)> {
    let valid = (Operation::Decapsulate, Some(Contrast::Random));
    match (command, algorithm) {
        (Command::Primitives, Algorithm::Kex(_)) => Operation::OF_A_KEM.map(|operation| (operation, None)).into(),
        (Command::Primitives, Algorithm::Sig(_)) => Operation::OF_A_SIGNATURE.map(|operation| (operation, None)).into(),
        (_, Algorithm::Sig(_)) => vec![(Operation::Sign, Some(Contrast::Random))],
        // A damaged point is refused at once and in the open, which gives nothing away.
        (_, Algorithm::Kex(kex)) if kex.about.kind != Kind::PostQuantum => vec![valid],
        (_, Algorithm::Kex(_)) => vec![valid, (Operation::Decapsulate, Some(Contrast::Invalid))],
    }
}
