//! Judges the steps of the search for the highest rate that meets a latency objective, and bounds that rate.

use pqshake_results::{ConnectionCounts, LoadPhase, Objective, RampState, Side, TimeSlice};
use schemars::JsonSchema;
use serde::Serialize;

use super::slices::{TimeSlices, errors_at_light_load};
use crate::stats::{Distribution, Estimate, Interval, Proportion, mean_interval, prediction_interval};

/// One step of the search for the highest rate that meets the latency objective.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Point {
    /// The arrival rate.
    pub offered_per_s: f64,
    /// The rate of successful handshakes.
    pub handshakes_per_s: Option<f64>,
    /// The time from connect to the client's Finished.
    pub handshake_ms: Option<Distribution>,
    /// The number of attempts that failed.
    pub failures: u64,
    /// How much of its cores the server used.
    pub server_busy_percent: Option<f64>,
    /// Whether the server met the objective at this rate.
    pub meets_objective: bool,
    /// Why the step missed the objective.
    #[schemars(with = "Option<String>")]
    pub reason: Option<MissedObjective>,
    /// The time that was held against the objective; `None` if that was a failure.
    pub judged_ms: Option<f64>,
    /// Whether that is the slowest handshake's time, since there were too few for the objective's percentile.
    pub judged_by_max: bool,
    /// Whether chance is ruled out as the cause of meeting or missing the objective.
    pub is_certain: bool,
}

/// Why a step of the search missed the latency objective.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(into = "String")]
pub enum MissedObjective {
    /// The objective's percentile lands on a failure.
    #[strum(to_string = "too many failures")]
    TooManyFailures,
    /// The percentile is over the objective's time.
    #[strum(to_string = "too slow")]
    TooSlow,
    /// The server completed fewer handshakes than were offered.
    #[strum(to_string = "the server fell behind")]
    FellBehind,
    /// The server fails too often even at light load, and this step does not show that it has stopped.
    #[strum(to_string = "it fails too often at light load")]
    Unreliable,
}

impl From<MissedObjective> for String {
    fn from(reason: MissedObjective) -> Self {
        reason.to_string()
    }
}

impl Point {
    /// The finished steps, in the order taken. One that was interrupted counts from where it was begun again.
    pub fn all(slices: &[TimeSlice], objective: Objective) -> Vec<Self> {
        let light = errors_at_light_load(slices);
        let point = |step| {
            let mut slices_of_step = TimeSlices::of(slices, LoadPhase::Search(step)).0;
            slices_of_step.drain(..slices_of_step.iter().rposition(|slice| slice.ramp_state == RampState::Ramp)?);
            slices_of_step.last().filter(|last| last.ramp_state == RampState::Drain)?;
            Self::of(&TimeSlices(slices_of_step), objective, light)
        };
        (0..).map_while(point).collect()
    }

    /// Judges one step. `light` are the cell's errors at light load.
    fn of(step: &TimeSlices, objective: Objective, light: Proportion) -> Option<Self> {
        let (offered_per_s, handshake_ms, failures) = (step.offered()?, step.handshake_ms(), step.counts().failed());
        let percentile = handshake_ms.as_ref().and_then(|ms| match objective.percentile {
            50 => ms.median,
            95 => ms.p95,
            _ => ms.p99,
        });
        // With too few attempts for the percentile, all of them must be in time.
        let judged_ms = percentile.or(handshake_ms.as_ref().filter(|_| failures == 0).map(|ms| ms.max));
        // If the server fails too often even at light load, a short step without a failure may be luck.
        let allowed = 1.0 - f64::from(objective.percentile) / 100.0;
        let is_reliable = light.fraction() <= allowed || step.errors().is_below(light);
        let reason = match judged_ms {
            None => Some(MissedObjective::TooManyFailures),
            Some(ms) if ms > objective.ms => Some(MissedObjective::TooSlow),
            _ if !step.keeps_up(light.fraction())? => Some(MissedObjective::FellBehind),
            _ if !is_reliable => Some(MissedObjective::Unreliable),
            _ => None,
        };
        let late = late_fraction(step, objective.ms);
        let is_certain = match reason {
            None => late.is_some_and(|[_, high]| high <= allowed) && leaves_a_margin(step, objective),
            Some(_) => late.is_some_and(|[low, _]| low > allowed),
        };
        Some(Self {
            offered_per_s,
            handshakes_per_s: step.rate(),
            failures,
            server_busy_percent: step.busy_percent(Side::Server),
            meets_objective: reason.is_none(),
            reason,
            handshake_ms,
            judged_ms,
            judged_by_max: percentile.is_none() && judged_ms.is_some(),
            is_certain,
        })
    }
}

/// The 95% confidence interval of the fraction of attempts that failed or took longer than `limit_ms`.
///
/// A queue makes handshakes late together, which the differences between time slices show. Those are all 0 if none was
/// late, so the interval is at least as wide as that of independent attempts.
fn late_fraction(step: &TimeSlices, limit_ms: f64) -> Option<Interval> {
    let late = |counts: &ConnectionCounts| {
        let slow: u64 = counts.handshake_ns.counts().filter(|&(ms, _)| ms > limit_ms).map(|(_, count)| count).sum();
        Proportion { count: slow + counts.failed(), total: counts.successes() + counts.failed() }
    };
    let (all, by_slice) =
        (late(&step.counts()), Vec::from_iter(step.steady().map(|slice| late(&slice.counts).fraction())));
    let ([low, high], independent) = (mean_interval(all.fraction(), &by_slice)?, all.interval());
    Some([low.min(independent[0]), high.max(independent[1])])
}

/// Whether one more time slice would meet the objective too: by the 99% prediction interval of the slices' own
/// percentiles, on a logarithmic scale. Near a server's capacity a long queue is a rare event, which a short step may
/// not have met, so that no late handshake is too little evidence. It is 99% since several steps lie near the limit.
fn leaves_a_margin(step: &TimeSlices, objective: Objective) -> bool {
    let percentile = |slice: &TimeSlice| slice.counts.handshake_ns.percentile(f64::from(objective.percentile) / 100.0);
    let logs = Vec::from_iter(step.steady().filter_map(percentile).map(f64::ln));
    prediction_interval(&logs).is_some_and(|[_, high]| high <= objective.ms.ln())
}

/// The highest rate that met the objective. `curve` is in the order of rising rate.
pub(super) fn highest_rate(curve: &[Point]) -> Option<f64> {
    curve.iter().rfind(|point| point.meets_objective).map(|point| point.offered_per_s)
}

/// The 95% confidence interval of the highest rate that meets the objective: the rates that no step rules out.
///
/// It begins at the last rate that is certain to meet the objective before any that misses it, or else at 0. It ends at
/// the first higher rate that is certain to miss it, or else at the server's `capacity`. Each step is taken only once,
/// so both ends are widened by the uncertainty of that capacity, which shows how the machine's speed varies.
pub(super) fn rate_interval(curve: &[Point], capacity: Estimate) -> Option<Interval> {
    let (rate, (capacity, capacity_ci)) = (highest_rate(curve)?, capacity);
    let met = curve.iter().take_while(|point| point.meets_objective).filter(|point| point.is_certain).last();
    // If no step missed the objective, the rate is only a lower bound.
    let highest = curve.last().filter(|point| !point.meets_objective)?.offered_per_s;
    let missed = curve.iter().find(|point| point.offered_per_s > rate && point.is_certain);
    let low = met.map_or(0.0, |point| point.offered_per_s);
    let high = missed.map_or(capacity.max(highest), |point| point.offered_per_s);
    capacity_ci.map(|[slow, fast]| [low * slow / capacity, high * fast / capacity])
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use pqshake_results::LoadModel;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::fixtures::phase;
    use crate::stats::MIN_ROUNDS;

    const OBJECTIVE: Objective = Objective { percentile: 99, ms: 20.0 };
    const CAPACITY_PER_S: f64 = 1000.0;

    /// One step of this length against an M/M/1 queue, in as few time slices as a step can have.
    fn queue(step: u32, [rate, length_s]: [f64; 2], random: &mut ChaCha8Rng) -> Vec<TimeSlice> {
        let mut slices = phase(LoadPhase::Search(step), LoadModel::Rate(rate), [0, 0], 0);
        slices.drain(1 + MIN_ROUNDS..slices.len() - 1);
        let (slice_s, mut gap) =
            (length_s / MIN_ROUNDS as f64, |per_s: f64| -(1.0 - random.random::<f64>()).ln() / per_s);
        let (mut arrival, mut departure) = (gap(rate), 0f64);
        while arrival < length_s {
            departure = departure.max(arrival) + gap(CAPACITY_PER_S);
            let slice = &mut slices[1 + ((departure / slice_s) as usize).min(MIN_ROUNDS)];
            slice.counts.handshake_ns.add(Duration::from_secs_f64(departure - arrival));
            arrival += gap(rate);
        }
        slices.iter_mut().for_each(|slice| slice.wall_ns = (slice_s * 1e9) as u64);
        slices
    }

    #[test]
    fn the_interval_holds_the_true_rate_of_a_queue_nineteen_times_in_twenty() {
        // The time in an M/M/1 queue is exponential, at the difference between the rates of service and arrival.
        let truth = CAPACITY_PER_S - 100f64.ln() / (OBJECTIVE.ms / 1e3);
        let mut random = ChaCha8Rng::seed_from_u64(1);
        // A longer step has the attempts to bound the rate from below more often.
        for (length_s, min_bounded) in [(1.0, 30), (3.3, 80)] {
            let search = |_| {
                let rates = [250.0, 500.0, 700.0, 740.0, 775.0, 850.0, 1000.0].into_iter().zip(0..);
                let slices: Vec<_> =
                    rates.flat_map(|(rate, step)| queue(step, [rate, length_s], &mut random)).collect();
                rate_interval(&Point::all(&slices, OBJECTIVE), (CAPACITY_PER_S, Some([CAPACITY_PER_S; 2])))
            };
            let intervals: Vec<_> = (0..).filter_map(search).take(100).collect();
            let held = intervals.iter().filter(|[low, high]| (*low..=*high).contains(&truth)).count();
            let bounded = intervals.iter().filter(|[low, _]| *low > 0.0).count();
            assert!(held >= 95 && bounded >= min_bounded, "{held} hold {truth}, and {bounded} begin above 0");
        }
    }

    #[test]
    fn a_step_with_too_few_attempts_for_the_percentile_gives_the_maximum_that_it_was_judged_by() {
        let judged = |done| {
            let point = Point::all(&phase(LoadPhase::Search(0), LoadModel::Rate(done as f64), [done, 0], 7), OBJECTIVE);
            (point[0].meets_objective, point[0].judged_ms, point[0].judged_by_max, point[0].is_certain)
        };
        assert_eq!([5, 100].map(judged), [(true, Some(7.0), true, false), (true, Some(7.0), false, true)]);
    }
}
