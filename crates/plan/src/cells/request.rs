//! Merges the study, its steps, their `[[cell]]` tables, the flags and the environment into final settings.

use std::collections::HashMap;

use crate::settings::{InputError, Layer, Step, Study, Variables, keys};

/// Everything that the user said about a run.
pub struct Request<'a> {
    /// Without a study, the flags imply one.
    pub study: Option<Study>,
    /// The names of the steps to run; all are run if it is empty.
    pub steps: &'a [String],
    pub flags: &'a Layer,
    pub variables: &'a Variables,
}

/// A step with its final settings.
pub(super) struct MergedStep {
    pub name: Option<String>,
    /// The settings that hold for the whole step.
    pub settings: Layer,
    /// The settings of each of the step's `[[cell]]` tables.
    pub tables: Vec<Layer>,
}

/// The study that flags alone stand for: the whole ladder if they give no axis, and its pairs if no algorithm.
pub(super) fn implied_study(flags: &Layer) -> Study {
    if ["kex", "sig", "level", "cert", "target"].iter().any(|key| flags.has(key)) {
        return Study { steps: vec![Step::default()], ..Study::default() };
    }
    let mut ladder = Study::ladder();
    if keys().any(|key| key.section.is_axis() && flags.has(key.name)) {
        ladder.settings.remove("network");
    }
    if flags.has("like") {
        // The chain with its own algorithms takes the place of the classical ones, as the baseline.
        let tables = &mut ladder.steps[0].cells;
        tables.remove(1);
        for table in &mut tables[..2] {
            table.remove("sig");
        }
    }
    ladder
}

/// Flags override a table, a table its step, and a step the study. Variables fill in what none of them sets.
pub(super) fn merge(
    study: &Study,
    step: &Step,
    flags: &Layer,
    variables: &Variables,
) -> Result<MergedStep, InputError> {
    let inherited = study.settings.overridden_by(&step.settings);
    let empty = [Layer::default()];
    let mut tables = Vec::new();
    let mut first_written = HashMap::new();
    for table in if step.cells.is_empty() { &empty } else { step.cells.as_slice() } {
        // Tables that only a flag has made alike count once. Tables that were written alike all stay.
        let first = first_written.entry(table.overridden_by(flags).texts()).or_insert_with(|| table.texts());
        if *first == table.texts() {
            tables.push(variables.fill(&inherited.overridden_by(table).overridden_by(flags))?);
        }
    }
    Ok(MergedStep { name: step.name.clone(), settings: inherited.overridden_by(flags), tables })
}

#[cfg(test)]
mod tests {
    use crate::testing::{each, pairs, run, run_text};

    #[test]
    fn with_no_flags_the_plan_is_the_ladder_on_loopback_and_4g() {
        let ladder = "X25519+ECDSA-P256 X25519+RSA-2048 X25519MLKEM768+ECDSA-P256 X25519MLKEM768+ML-DSA-44 \
                      X25519MLKEM768+ML-DSA-65 X25519MLKEM768+Falcon-512 X25519MLKEM768+SLH-DSA-SHA2-128f \
                      ML-KEM-1024+ML-DSA-87";
        let on = |network| ladder.split(' ').map(move |pair| format!("{pair} {network}"));
        assert_eq!(pairs(run("")), Vec::from_iter(on("loopback").chain(on("4g"))));
        assert_eq!(pairs(run("--mutual")), Vec::from_iter(on("loopback")));
    }

    #[test]
    fn a_chain_to_rebuild_leads_the_ladder_with_its_own_algorithms() {
        let chains = each(run("--like chain.pem"), |cell| format!("{} {}", cell.kex, cell.chain.signatures[1]));
        assert_eq!(chains[..3], ["X25519 RSA-2048", "X25519MLKEM768 RSA-2048", "X25519MLKEM768 ML-DSA-44"]);
    }

    #[test]
    fn a_flag_overrides_a_table_which_overrides_its_step_which_overrides_the_study() {
        let study = "requests = 1\n[[step]]\n[[step]]\nrequests = 2\ncell = [{}, { requests = 3 }]";
        assert_eq!(each(run_text(study, ""), |cell| cell.requests), [1, 2, 3]);
        assert_eq!(each(run_text(study, "--requests 4"), |cell| cell.requests), [4, 4]);
    }

    #[test]
    fn tables_that_were_written_alike_are_all_measured() {
        let study = "cell = [{ kex = 'X448' }, { kex = 'X448' }, { kex = 'P-256' }]";
        assert_eq!(each(run_text(study, "--kex X25519"), |cell| cell.kex.clone()), ["X25519"; 2]);
    }
}
