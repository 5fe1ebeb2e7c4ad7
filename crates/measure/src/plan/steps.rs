//! Plans a study whose steps are runs of their own.

use pqshake_catalogue::Catalogue;
use pqshake_results::{Measurement, Plan};

use super::{Request, chosen_steps, expected, plan_for, positive_seconds};
use crate::chains::Chains;
use crate::primitives;
use crate::settings::{Command, InputError, KEYS, Key, Layer, Section, Step, Study, Value};

/// Each with the name of its folder, which is empty for a run that has no parts.
#[derive(Default)]
pub struct Parts {
    pub plans: Vec<(String, Plan)>,
    /// Those of the `advise` steps; `None` is the default one.
    pub policies: Vec<(String, Option<Value>)>,
}

impl From<Plan> for Parts {
    fn from(plan: Plan) -> Self {
        Self { plans: vec![(String::new(), plan)], policies: Vec::new() }
    }
}

/// The plans of `pqshake run`.
pub fn parts(request: Request, catalogue: &Catalogue, chains: &mut Chains, seed: u64) -> Result<Parts, InputError> {
    let steps = request.study.iter().flat_map(|study| &study.steps);
    if steps.clone().all(|step| step.command != Command::Load) {
        let keys = KEYS.iter().filter(|key| key.section.is_only_for_load()).map(|key| key.name);
        request.flags.refuse(keys, "is for the load steps of a study, or for `pqshake load`")?;
    }
    let Some(study) = request.study.as_ref().filter(|study| study.has_parts()) else {
        return plan_for(Command::Run, request, catalogue, chains, seed).map(Parts::from);
    };
    let (chosen, mut parts) = (chosen_steps(study, request.steps)?, Parts::default());
    let is_unused = |key: &&Key| key.section != Section::Output && !chosen.iter().any(|step| step.command.takes(key));
    if chosen.iter().any(|step| step.command != Command::Advise) {
        request.flags.refuse(
            KEYS.iter().filter(is_unused).map(|key| key.name),
            "is a setting of none of these steps; leave it out",
        )?;
    }
    for (index, step) in study.steps.iter().enumerate() {
        if chosen.iter().all(|own| own.name != step.name) {
            continue;
        }
        let folder = folder(index + 1, study.steps.len(), step.name.as_deref().unwrap_or_default());
        if step.command == Command::Advise {
            parts.policies.push((folder, step.policy.clone()));
            continue;
        }
        let plan = of_step(study, step, &request, catalogue, chains, seed)?;
        parts.plans.push((folder, Plan { title: study.title.clone(), step: step.name.clone(), ..plan }));
    }
    if parts.plans.is_empty() {
        return Err(InputError::of("no step measures anything; `pqshake advise` judges stored results"));
    }
    if let Some(budget_s) = study.settings.under(request.flags).one("budget", positive_seconds)? {
        divide(budget_s, &mut parts.plans);
    }
    Ok(parts)
}

/// A step inherits only the settings that its command takes.
fn of_step(
    study: &Study,
    step: &Step,
    request: &Request,
    catalogue: &Catalogue,
    chains: &mut Chains,
    seed: u64,
) -> Result<Plan, InputError> {
    let taken = |layer: &Layer| layer.keeping(|key| step.command.takes(key) && key.name != "budget");
    let (settings, flags) = (taken(&study.settings).under(&step.settings), &taken(request.flags));
    if !step.command.has_cells() {
        return primitives::plan(step.command, &[], &settings.under(flags), catalogue, seed);
    }
    let steps = vec![Step { cells: step.cells.iter().map(taken).collect(), ..step.clone() }];
    let study = Some(Study { settings, steps, networks: study.networks.clone(), ..Study::default() });
    plan_for(step.command, Request { study, steps: &[], flags, variables: request.variables }, catalogue, chains, seed)
}

/// Among the steps that take a budget, by their expected times.
fn divide(budget_s: f64, plans: &mut [(String, Plan)]) {
    let plans: Vec<_> = plans.iter_mut().map(|(_, plan)| plan).filter(|plan| plan.aim == Measurement::Time).collect();
    let times: Vec<_> = plans.iter().map(|plan| expected(plan).total.as_secs_f64()).collect();
    for (plan, time) in plans.into_iter().zip(&times) {
        plan.budget_s = Some(budget_s * time / times.iter().sum::<f64>());
    }
}

/// Folders sort in the order of the steps.
fn folder(number: usize, steps: usize, name: &str) -> String {
    let name: String = name.chars().take(40).map(|own| if own.is_alphanumeric() { own } else { '-' }).collect();
    format!("{number:0digits$}-{name}", digits = steps.to_string().len())
}
