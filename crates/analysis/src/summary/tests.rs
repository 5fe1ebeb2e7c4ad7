//! Tests of how failures, goals and overloads show in the results of handshakes and of load tests.

use pqshake_results::{Cause, Cell, Goal, Handshake, LoadModel, LoadPhase, Objective};

use super::*;
use crate::fixtures::*;

fn results(run: &Run) -> Vec<CellResult> {
    Summary::of(run).cells().to_vec()
}

fn load_result(slices: Vec<pqshake_results::TimeSlice>) -> LoadResult {
    let mut run = load_test(&[classical()]);
    run.cells[0].slices = slices;
    let Summary::Load(mut results) = Summary::of(&run) else { panic!("it is a load test") };
    results.remove(0)
}

#[test]
fn a_cell_fails_once_its_median_attempt_does_or_any_handshake_is_not_the_one_asked_for() {
    let mut run = timed(&vec![classical(); 3], |_, _| 1.0);
    fail(&mut run, 0, 5, Cause::Timeout);
    fail(&mut run, 1, 6, Cause::Timeout);
    fail(&mut run, 2, 1, Cause::Mismatch);
    let results = results(&run);
    assert_eq!(Vec::from_iter(results.iter().map(|cell| cell.status)), [Status::Ok, Status::Failed, Status::Failed]);
    assert_eq!([results[0].samples, results[0].failures, results[0].timeouts], [7, 5, 5]);
    assert_says(&results[0].warnings[0], "5 of 12 attempts failed");
}

#[test]
fn a_cell_that_was_never_sampled_has_no_figures() {
    let result = results(&planned(&[classical()])).remove(0);
    assert_eq!((result.status, result.reason.as_deref()), (Status::Failed, Some(NOT_SAMPLED)));
    assert!(result.handshake_ms.is_none() && result.vs_baseline.is_none() && result.handshakes_per_s.is_none());
}

#[test]
fn a_ratio_that_cancels_drift_says_why_dividing_the_medians_does_not_give_it() {
    // The machine halves its speed in the middle of the run, and the second cell meets that some rounds sooner.
    let warnings = |sooner: u32| {
        let ms = |cell: usize, round| [1.0, 1.5][cell] * if round + sooner * cell as u32 >= 7 { 2.0 } else { 1.0 };
        results(&timed(&[classical(), hybrid()], ms)).remove(1).warnings
    };
    assert_eq!(warnings(0), []);
    assert_says(&warnings(2)[0], "the median handshake times gives 3.00, not 1.50");
}

#[test]
fn on_an_emulated_path_the_ratio_is_the_quotient_of_the_medians() {
    let ms = |cell: usize, round| if round < [7, 5][cell] { 100.0 } else { 150.0 };
    let result = results(&timed(&[classical(), hybrid()].map(on_4g), ms)).remove(1);
    assert_eq!(result.compared().map(|versus| [versus.ratio, versus.difference_ms]), Some([1.5, 50.0]));
}

#[test]
fn precision_is_that_of_the_ratio_and_a_baseline_is_judged_through_its_cells() {
    let mut run = timed(&[classical(), hybrid(), hybrid()], |cell, round| match cell {
        0 | 1 => 1.0 + f64::from(round),
        _ => 5.0,
    });
    for planned in &mut run.header.plan.cells {
        planned.goal = Goal::PrecisionPercent(1.0);
    }
    let leads = leading(&run);
    let lacks = [0, 1, 2].map(|index| shortfall(&run, index, leads[index]));
    assert!(matches!(lacks, [None, None, Some(Shortfall::Precision(..))]), "{lacks:?}");
}

#[test]
fn results_that_missed_one_precision_share_one_note() {
    let mut run = timed(&[classical(), hybrid(), hybrid()], |cell, round| 1.0 + f64::from(round * cell as u32));
    for planned in &mut run.header.plan.cells {
        planned.goal = Goal::PrecisionPercent(1.0);
    }
    assert_eq!(Summary::of(&run).notes(), ["the CI is wider than ±1%; allow more time with --budget"]);
}

#[test]
fn a_table_goes_by_the_first_byte_only_if_a_row_needs_it_and_all_have_one() {
    let early = Cell { handshake: Handshake::Early, ..classical() };
    let all = results(&timed(&[classical(), early, Cell { requests: 0, ..classical() }], |_, _| 1.0));
    let milestones = [1, 2, 3].map(|rows| Milestone::shared_by(all[..rows].iter().map(|result| &result.cell)));
    assert_eq!(milestones, [Milestone::Handshake, Milestone::FirstByte, Milestone::Handshake]);
}

#[test]
fn a_load_gives_its_rate_by_wall_time_and_its_cores_by_cpu_time() {
    let result = load_result(phase(LoadPhase::Main, LoadModel::Connections(4), [100, 0], 2));
    assert_eq!([result.handshakes_per_s, result.cpu_us.server, result.cores_needed], [100.0, 1000.0, 10.0].map(Some));
    assert_eq!(result.warnings, [Warning::Load(LoadWarning::IdleServer)]);
}

#[test]
fn a_server_falls_behind_only_by_more_than_its_immediate_errors_explain() {
    let is_behind = |counts| {
        let result = load_result(phase(LoadPhase::Main, LoadModel::Rate(100.0), counts, 2));
        result.warnings.contains(&Warning::Load(LoadWarning::FallingBehind))
    };
    assert_eq!([[100, 0], [80, 20], [80, 0]].map(is_behind), [false, false, true]);
}

#[test]
fn each_step_of_the_search_says_why_it_missed_the_objective() {
    let steps = [([100, 0], 5), ([100, 0], 20), ([50, 0], 5), ([90, 10], 5)].into_iter().zip(0..);
    let slices =
        steps.flat_map(|((counts, ms), step)| phase(LoadPhase::Search(step), LoadModel::Rate(100.0), counts, ms));
    let points = Point::all(&Vec::from_iter(slices), Objective { percentile: 99, ms: 10.0 });
    let missed = [MissedObjective::TooSlow, MissedObjective::FellBehind, MissedObjective::TooManyFailures];
    assert!(points[0].meets_objective);
    assert_eq!(Vec::from_iter(points[1..].iter().map(|point| point.reason)), missed.map(Some));
}

#[test]
fn finding_no_leak_takes_enough_calls_and_a_leak_by_design_is_none() {
    assert_eq!(Verdict::of(Some(1.0), 1000, false), Verdict::NoLeakFound);
    assert_eq!([Verdict::of(Some(1.0), 999, false), Verdict::of(Some(6.0), 1000, false)], [Verdict::Inconclusive; 2]);
    assert_eq!(Verdict::of(Some(-11.0), 40, false), Verdict::LeakFound);
    assert_eq!(Verdict::of(Some(11.0), 40, true), Verdict::VariesByDesign);
}
