//! Reads a policy, by its name or from a file.

use std::path::Path;

use pqshake_analysis::policy::{BUILT_IN_POLICIES, Policy};
use pqshake_catalogue::{Catalogue, choose};
use pqshake_results::Plan;
use pqshake_tls::text_file;

use crate::failure::Failure;

/// The copy of its policy in the folder of a study's `advise` step. No file of the user's would have this name.
pub const FILE_NAME: &str = "step-policy.toml";

/// The text of the policy `name`, which is read from `file` unless it is built in.
pub fn text(name: &Path, file: &Path) -> Result<String, String> {
    if name.components().count() == 1 && name.extension().is_none() && !file.is_file() {
        let built_in = choose("policy", &name.to_string_lossy(), BUILT_IN_POLICIES.iter().copied());
        return built_in.map(String::from).map_err(|error| format!("{error} A policy can also be a TOML file."));
    }
    Ok(text_file::decode(&text_file::read(file).map_err(|error| error.to_string())?).into_owned())
}

/// Parses a policy, which may name the algorithms that an external provider gave these plans.
pub fn parse<'a>(text: &str, name: &Path, plans: impl Iterator<Item = &'a Plan>) -> Result<Policy, Failure> {
    let mut known = Catalogue::builtin();
    for algorithm in plans.flat_map(|plan| plan.algorithms.algorithms()) {
        known.add(algorithm);
    }
    Policy::parse(text, &known).map_err(|error| Failure::input(format!("{}, {error}", name.display())))
}
