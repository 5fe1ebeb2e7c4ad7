//! Predicts how long a plan takes from the catalogue's rough costs, without running anything.

use std::collections::HashMap;
use std::time::Duration;

use pqshake_analysis::stats::TAIL_SAMPLES;
use pqshake_plan::Expected;
use pqshake_results::{Cell, Goal, Handshake, Measurement, Plan};

use crate::cost::ConnectionCost;

/// The default budget gives each cell at least this long.
const CELL_TIME: Duration = Duration::from_millis(2500);
/// The default budget gives each cell time for at least this many samples.
const FEW_SAMPLES: u32 = 10;
/// On a lossy path, the default budget gives a cell up to this long to sample its tail.
const MAX_TAIL_TIME: Duration = Duration::from_secs(60);
/// The default budget of a small plan.
const MIN_BUDGET: Duration = Duration::from_secs(10);

/// The CPU time of TLS itself in a handshake, apart from the algorithms.
const PROTOCOL_COST: Duration = Duration::from_micros(400);

/// The default budget of a primitive.
const OPERATION_TIME: Duration = Duration::from_millis(500);
/// The default budget of a test for timing leaks.
const LEAK_TEST_TIME: Duration = Duration::from_secs(10);

/// Predicts the time of each cell or primitive of a plan, and of the whole.
pub fn expected(plan: &Plan) -> Expected {
    if !plan.primitives.is_empty() {
        let each =
            plan.primitives.iter().map(|primitive| primitive.contrast.map_or(OPERATION_TIME, |_| LEAK_TEST_TIME));
        let total = plan.budget_s.map_or(MIN_BUDGET.max(each.sum()), Duration::from_secs_f64);
        return Expected { each: vec![total / plan.primitives.len() as u32; plan.primitives.len()], total };
    }
    if let Measurement::Load(spec) = &plan.measurement {
        let cells: Vec<_> = plan.cells.iter().map(|planned| crate::load::expected(spec, &planned.cell)).collect();
        return Expected { total: cells.iter().sum(), each: cells };
    }
    let kexes =
        plan.algorithms.key_exchanges.iter().map(|kex| (&kex.about, kex.client_share_bytes + kex.server_share_bytes));
    let sigs = plan.algorithms.signatures.iter().map(|sig| (&sig.about, sig.public_key_bytes + sig.signature_bytes));
    let costs: HashMap<&str, (u32, u32)> =
        kexes.chain(sigs).map(|(about, bytes)| (about.name.as_str(), (about.rough_cost_us, bytes))).collect();

    let min_time = CELL_TIME.max(MIN_BUDGET / plan.cells.len().max(1) as u32);
    let cells: Vec<_> = plan
        .cells
        .iter()
        .map(|planned| {
            let each =
                rough_cost(&planned.cell, &costs).wall_time(plan.overlap && planned.cell.network.path().is_some());
            let lossy = planned.cell.network.path().is_some_and(|path| path.is_lossy());
            match planned.goal {
                Goal::Samples(count) => each.mul_f64(count as f64),
                Goal::Windows(count) => Duration::from_secs_f64(planned.window_s.unwrap_or(0.0) * count as f64),
                Goal::PrecisionPercent(_) => {
                    let tail = if lossy { MAX_TAIL_TIME.min(each * 2 * TAIL_SAMPLES as u32) } else { Duration::ZERO };
                    min_time.max(each * FEW_SAMPLES * plan.repeat).max(tail)
                }
            }
        })
        .collect();
    let sum = cells.iter().fold(Duration::ZERO, |sum, &time| sum.saturating_add(time));
    let all_counted = plan.cells.iter().all(|planned| !matches!(planned.goal, Goal::PrecisionPercent(_)));
    let total = match plan.budget_s.map(Duration::from_secs_f64) {
        Some(budget) if all_counted => budget.min(sum),
        Some(budget) => budget,
        None => sum,
    };
    Expected { each: cells.iter().map(|time| total.mul_f64(time.div_duration_f64(sum))).collect(), total }
}

/// The work of one connection. `costs` has the microseconds of CPU and the bytes of each algorithm.
fn rough_cost(cell: &Cell, costs: &HashMap<&str, (u32, u32)>) -> ConnectionCost {
    let of = |name: &str| costs.get(name).copied().unwrap_or_default();
    let (mut cost_us, mut bytes) = of(&cell.kex);
    if !cell.handshake.resumes() {
        for chain in std::iter::once(&cell.chain).chain(&cell.client_chain) {
            cost_us += chain.signatures.first().map_or(0, |leaf| of(leaf).0);
            bytes += chain.signatures.iter().map(|name| of(name).1).sum::<u32>();
        }
    }
    let path = cell.network.path().cloned().unwrap_or_default();
    let round_trips = cell.min_round_trips(cell.handshake == Handshake::Retry)
        + pqshake_predict::extra_round_trips(&[bytes.into()], &path);
    ConnectionCost::of(cell, PROTOCOL_COST + Duration::from_micros(cost_us.into()), bytes.into(), round_trips)
}
