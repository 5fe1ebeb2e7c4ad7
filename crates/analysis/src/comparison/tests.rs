//! Tests of what fails the gate, and of what cannot.

use pqshake_results::{Cause, Cell, EndStatus, Run};

use super::*;
use crate::fixtures::*;

fn run(ms: impl Fn(f64, f64) -> f64) -> Run {
    timed(&[classical(), hybrid()], |cell, round| ms(cell as f64, round.into()))
}

fn even() -> Run {
    run(|_, _| 1.0)
}

fn gate(before: Run, after: Run, limit_percent: f64) -> Gate {
    Comparison::of(&[before, after].map(source), Some(limit_percent)).gate()
}

#[test]
fn a_clear_regression_fails_the_gate_only_above_its_limit() {
    let slower = || run(|cell, _| 1.0 + 0.2 * cell);
    assert_eq!(gate(even(), slower(), 5.0), Gate::Regressed(1));
    assert_eq!(
        [gate(even(), slower(), 25.0), gate(slower(), even(), 5.0), gate(even(), even(), 0.0)],
        [Gate::Passed; 3]
    );
}

#[test]
fn a_baseline_that_got_faster_is_no_regression_of_the_others() {
    assert_eq!(gate(even(), run(|cell, _| 0.5 + 0.5 * cell), 5.0), Gate::Passed);
}

#[test]
fn a_best_time_is_not_over_the_limit_in_a_run_that_drifts_by_more() {
    let sources = [even(), run(|_, round| 1.2 * (1.0 + round))].map(source);
    let best = &Comparison::of(&sources, Some(5.0)).results[0].changes[1];
    assert!(best.figure == "best_cpu_ms" && best.ratio > 1.2 && !best.is_over_limit, "{best:?}");
}

#[test]
fn beside_its_baseline_a_cells_change_shows_through_any_drift() {
    let drifting = |extra: f64| run(move |cell, round| (1.0 + round) * (1.0 + extra * cell));
    assert_eq!(gate(drifting(0.0), drifting(0.2), 5.0), Gate::Regressed(1));
}

#[test]
fn a_cell_that_broke_or_began_to_fail_is_a_regression() {
    let mut broken = even();
    broken.cells[1].end_status = Some(EndStatus::failed("no"));
    assert_eq!(gate(even(), broken, 5.0), Gate::Regressed(1));

    let with_failures = |count| {
        let mut run = even();
        for batch in &mut run.cells[1].batches {
            batch.samples = vec![batch.samples[0].clone(); 20];
        }
        fail(&mut run, 1, count, Cause::Network);
        run
    };
    let gates = [2, 15].map(|count| gate(with_failures(0), with_failures(count), 5.0));
    assert_eq!(gates, [Gate::Passed, Gate::Regressed(1)]);
}

#[test]
fn too_few_rounds_neither_pass_nor_fail_the_gate() {
    let mut short = run(|_, _| 9.0);
    for data in &mut short.cells {
        data.batches.truncate(MIN_ROUNDS - 1);
    }
    let sources = [even(), short].map(source);
    let comparison = Comparison::of(&sources, Some(5.0));
    assert_eq!((comparison.gate(), comparison.caveats()), (Gate::LacksEvidence, vec![Caveat::NoInterval]));
    assert_eq!(comparison.results[0].changes[0].verdict(), Verdict::Unknown);
}

#[test]
fn cells_match_whatever_their_order_and_step_and_the_rest_are_counted() {
    let in_a_step = Cell { step: Some("a".into()), ..hybrid() };
    let sources = [even(), steady(&[(in_a_step, 2.0), (Cell { requests: 2, ..classical() }, 1.0)])].map(source);
    let comparison = Comparison::of(&sources, None);
    let [result] = &comparison.results[..] else { panic!("{:?}", comparison.results) };
    assert_eq!((result.changes[0].verdict(), result.regression), (Verdict::Worse, None));
    assert_eq!(comparison.caveats()[0], Caveat::Unmatched("run".as_ref(), 1));
}
