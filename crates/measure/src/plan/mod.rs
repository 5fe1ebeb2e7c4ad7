//! Turns settings into a plan of cells. All input is checked here, before anything runs.

mod axes;
mod baselines;
mod chain_shape;
mod commands;
mod expected;
mod load;
mod networks;
mod pairs;
mod protocols;
mod servers;
mod shard;
mod steps;
mod target;

use std::collections::HashMap;
use std::time::Duration;

use pqshake_catalogue::{Catalogue, choose};
use pqshake_results::{Goal, Measurement, Plan, units::count};

pub use commands::plan_for;
pub use expected::{Expected, expected};
pub use networks::built_in_networks;
pub(crate) use pairs::levels;
pub use protocols::transports;
pub use shard::take_share;
pub use steps::{Parts, parts};
pub use target::target;

use crate::chains::Chains;
use crate::providers::{self, Implementations};
use crate::settings::{InputError, KEYS, Layer, Step, Study, Takes, Variables, units};
use networks::Networks;

pub const MAX_CELLS: usize = 100_000;

const DEFAULT_PRECISION_PERCENT: f64 = 1.0;
const WEEK: Duration = Duration::from_secs(7 * 86_400);

/// Everything that the user said about a run.
pub struct Request<'a> {
    pub study: Option<Study>,
    /// The steps to run; all if it is empty.
    pub steps: &'a [String],
    pub flags: &'a Layer,
    pub variables: &'a Variables,
}

struct Planner<'a> {
    catalogue: &'a Catalogue,
    chains: &'a mut Chains,
    networks: Networks,
    implementations: Implementations,
    /// The algorithms that the cells name.
    used: Catalogue,
}

/// A step with the final settings of each of its tables.
struct Resolved {
    name: Option<String>,
    settings: Layer,
    tables: Vec<Layer>,
}

/// `seed` is used unless the settings give one.
pub fn plan(request: Request, catalogue: &Catalogue, chains: &mut Chains, seed: u64) -> Result<Plan, InputError> {
    let (study, flags) = match request.study {
        Some(study) => (study, request.flags.clone()),
        None => {
            let flags = request.variables.fill(request.flags)?;
            (implied_study(&flags), flags)
        }
    };
    let mut steps = Vec::new();
    let mut most_cells = 0.0;
    for step in chosen_steps(&study, request.steps)? {
        let step = resolve(&study, step, &flags, request.variables)?;
        most_cells += step.tables.iter().map(|table| cells_at_most(table, catalogue)).sum::<f64>();
        if most_cells > MAX_CELLS as f64 {
            return Err(too_many(most_cells));
        }
        steps.push(step);
    }

    let empty = empty_plan(&study.settings.under(&flags), seed)?;
    let implementations = Implementations::with(&empty.providers)?;
    let mut planner =
        Planner { catalogue, chains, networks: Networks::of(&study)?, implementations, used: Catalogue::default() };
    let mut cells = Vec::new();
    for step in &steps {
        let variants = planner.expand(step)?;
        let planned = planner.with_baselines(step, variants, cells.len())?;
        if planned.iter().any(|planned| planned.cell.network.path().is_some()) {
            step.settings.refuse(["windows"], "cannot be counted on an emulated path; give --samples there")?;
        }
        cells.extend(planned);
    }
    if cells.len() > MAX_CELLS {
        return Err(too_many(cells.len() as f64));
    }

    Ok(Plan { title: study.title, cells, algorithms: planner.used, ..empty })
}

/// What holds for the whole run, with nothing to measure yet.
pub(crate) fn empty_plan(settings: &Layer, seed: u64) -> Result<Plan, InputError> {
    Ok(Plan {
        title: None,
        aim: Measurement::Time,
        cells: Vec::new(),
        primitives: Vec::new(),
        providers: providers::files(settings),
        algorithms: Catalogue::default(),
        budget_s: settings.one("budget", positive_seconds)?,
        repeat: settings.one("repeat", |text| units::whole(text, 1..=1000))?.unwrap_or(1),
        seed: settings.one("seed", |text| units::whole(text, 0..=u64::MAX))?.unwrap_or(seed),
        overlap: !settings.switch("sequential")?,
        step: None,
        shard: None,
    })
}

/// Without a study: the whole ladder if no axis is given, and its pairs if no algorithm is.
fn implied_study(flags: &Layer) -> Study {
    if ["kex", "sig", "level", "cert", "target"].iter().any(|key| flags.has(key)) {
        return Study { steps: vec![Step::default()], ..Study::default() };
    }
    let mut ladder = Study::ladder();
    if KEYS.iter().any(|key| key.section.is_axis() && flags.has(key.name)) {
        ladder.settings.remove("network");
    }
    if flags.has("like") {
        // The chain as it is today leads, as the baseline.
        let cells = &mut ladder.steps[0].cells;
        cells.remove(1);
        cells[..2].iter_mut().for_each(|cell| cell.remove("sig"));
    }
    ladder
}

fn chosen_steps<'a>(study: &'a Study, names: &[String]) -> Result<Vec<&'a Step>, InputError> {
    let named = || study.steps.iter().enumerate().filter_map(|(index, step)| Some((step.name.as_deref()?, index)));
    let chosen: Result<Vec<_>, _> = names.iter().map(|name| choose("step", name, named())).collect();
    let chosen = chosen.map_err(|error| InputError(format!("--step: {error}")))?;
    Ok(study
        .steps
        .iter()
        .enumerate()
        .filter(|(index, _)| chosen.is_empty() || chosen.contains(index))
        .map(|(_, step)| step)
        .collect())
}

fn resolve(study: &Study, step: &Step, flags: &Layer, variables: &Variables) -> Result<Resolved, InputError> {
    let inherited = study.settings.under(&step.settings);
    let lone = [Layer::default()];
    let mut tables = Vec::new();
    let mut first_source = HashMap::new();
    for cell in if step.cells.is_empty() { &lone } else { step.cells.as_slice() } {
        // Cells that only a flag has made alike count once. Cells written alike stay.
        let source = first_source.entry(cell.under(flags).wording()).or_insert_with(|| cell.wording());
        if *source == cell.wording() {
            tables.push(variables.fill(&inherited.under(cell).under(flags))?);
        }
    }
    Ok(Resolved { name: step.name.clone(), settings: inherited.under(flags), tables })
}

/// Counts without expanding, so that a huge plan is refused at once.
fn cells_at_most(table: &Layer, catalogue: &Catalogue) -> f64 {
    let lists = KEYS.iter().filter(|key| {
        matches!(key.takes, Takes::List(_) | Takes::Switch) && !["kex", "sig", "level"].contains(&key.name)
    });
    lists.map(|key| table.values(key.name).len().max(1) as f64).product::<f64>() * pairs::at_most(table, catalogue)
}

fn too_many(cells: f64) -> InputError {
    let (cells, limit) = (count(cells as u64), count(MAX_CELLS as u64));
    InputError(format!(
        "the lists multiply to {cells} cells, and the limit is {limit}; shorten them, or split the study"
    ))
}

fn goal(settings: &Layer) -> Result<Goal, InputError> {
    let precision =
        settings.one("precision", |text| units::percent(text).and_then(|percent| above_zero(percent, text)))?;
    let samples = settings.one("samples", |text| units::whole(text, 1..=100_000_000))?;
    if !settings.has("window") {
        settings.refuse(["windows"], "needs their length; add --window, such as 10s")?;
    }
    let windows = settings.one("windows", |text| units::whole(text, 1..=100_000))?;
    let counted = windows.map(Goal::Windows).or(samples.map(Goal::Samples));
    Ok(counted.unwrap_or(Goal::PrecisionPercent(precision.unwrap_or(DEFAULT_PRECISION_PERCENT))))
}

pub fn positive_seconds(text: &str) -> Result<f64, String> {
    above_zero(units::duration(text, WEEK)?.as_secs_f64(), text)
}

fn above_zero(value: f64, text: &str) -> Result<f64, String> {
    if value > 0.0 { Ok(value) } else { Err(format!("{text:?} must be more than 0")) }
}
