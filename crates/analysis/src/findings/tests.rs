//! Tests of which configurations the findings name, and of what they claim.

use pqshake_results::{Batch, Cause, Cell, Handshake, LoadModel, LoadPhase, Network, Run};

use super::*;
use crate::fixtures::*;
use crate::summary::Milestone;

fn findings(run: Run) -> Vec<Finding> {
    answer(&[source(run)], &[])
}

/// The first finding of a run that matches a pattern, as the expression gives it.
macro_rules! found {
    ($run:expr, $pattern:pat => $value:expr) => {
        findings($run).into_iter().find_map(|finding| if let $pattern = finding { Some($value) } else { None })
    };
}

/// Each sentence on changes, as its kind and the names and added times in it.
fn changes(cells: &[(Cell, f64)]) -> Vec<(ChangeKind, String)> {
    let words = |cost: &Cost| format!("{} {}", cost.name, cost.change.added_ms);
    let of_changes = |finding| match finding {
        Finding::Changes(Changes { kind, costs, .. }) => {
            Some((kind, Vec::from_iter(costs.iter().map(words)).join(", ")))
        }
        _ => None,
    };
    findings(steady(cells)).into_iter().filter_map(of_changes).collect()
}

/// The run with the cells from this index on compared with that one.
fn with_second_baseline(mut run: Run, index: usize) -> Run {
    for planned in &mut run.header.plan.cells[index..] {
        planned.baseline = Some(index);
    }
    run
}

fn with_loss(percent: f64, cell: Cell) -> Cell {
    let mut cell = on_4g(cell);
    if let Network::Emulated { path, .. } = &mut cell.network {
        path.loss_down_percent = percent;
    }
    cell
}

/// A run with 20 samples in each round. All take 100 ms, but for two that take their cell's time in `tails_ms`.
fn with_tails(cells: &[Cell], tails_ms: &[u64]) -> Run {
    let mut run = timed(cells, |_, _| 100.0);
    for Batch { cell, samples, .. } in run.cells.iter_mut().flat_map(|data| &mut data.batches) {
        *samples = vec![samples[0].clone(); 20];
        for sample in &mut samples[..2] {
            sample.handshake_ns = Some(tails_ms[*cell] * 1_000_000);
        }
    }
    run
}

#[test]
fn each_change_is_named_by_what_differs_from_the_fastest_on() {
    let [ml_dsa_44, ml_dsa_87] = ["ML-DSA-44", "ML-DSA-87"].map(|sig| cell("X25519MLKEM768", sig));
    let expected =
        [(ChangeKind::KeyExchange, "X25519MLKEM768 1"), (ChangeKind::Certificates, "ML-DSA-44 2, ML-DSA-87 4")];
    let found = changes(&[(classical(), 1.0), (ml_dsa_87, 5.0), (ml_dsa_44, 3.0), (hybrid(), 2.0)]);
    assert_eq!(found, expected.map(|(kind, words)| (kind, words.into())));
}

#[test]
fn what_another_classical_signature_costs_is_not_laid_to_the_key_exchange() {
    let found = changes(&[(classical(), 1.0), (cell("X25519MLKEM768", "RSA-3072"), 4.0)]);
    assert_eq!(found, [(ChangeKind::Other, "X25519MLKEM768 + RSA-3072 3".into())]);
}

#[test]
fn of_many_changes_the_fastest_three_and_the_slowest_are_named() {
    let sigs = ["ECDSA-P256", "ML-DSA-44", "ML-DSA-65", "ML-DSA-87", "Falcon-512", "Falcon-1024", "Dilithium3"];
    let cells = Vec::from_iter(sigs.into_iter().zip(1..).map(|(sig, ms)| (cell("X25519", sig), f64::from(ms))));
    assert_eq!(changes(&cells)[0].1, "ML-DSA-44 1, ML-DSA-65 2, ML-DSA-87 3, Dilithium3 6");
    assert_eq!(found!(steady(&cells), Finding::Changes(changes) => changes.omitted), Some(2));
}

#[test]
fn a_difference_that_changes_sign_between_rounds_is_not_significant() {
    let is_significant = |noise: f64| {
        let ms = |cell: usize, round: u32| [1.0, 1.1 + if round.is_multiple_of(2) { noise } else { -noise }][cell];
        found!(timed(&[classical(), hybrid()], ms), Finding::Changes(all) => all.costs[0].change.is_significant().unwrap())
    };
    assert_eq!([0.05, 0.2].map(is_significant), [Some(true), Some(false)]);
}

#[test]
fn an_emulated_path_leads_before_loopback() {
    let run = steady(&[(classical(), 1.0), (hybrid(), 2.0), (on_4g(classical()), 100.0), (on_4g(hybrid()), 101.0)]);
    let baseline = found!(with_second_baseline(run, 2), Finding::Baseline(baseline) => baseline).unwrap();
    assert_eq!((baseline.place.network.as_deref(), baseline.ms), (Some("4g"), 100.0));
}

#[test]
fn with_a_body_the_last_byte_leads_and_the_handshake_alone_follows() {
    let mut run = steady(&[classical(), hybrid()].map(|cell| (Cell { response_bytes: 1 << 21, ..cell }, 1000.0)));
    for (cell, ms) in [(0, 100), (1, 143)] {
        samples(&mut run, cell).for_each(|sample| sample.handshake_ns = Some(ms * 1_000_000));
    }
    let lead = found!(run.clone(), Finding::Changes(all) => (all.latency.milestone, all.costs[0].change.added_ms));
    assert_eq!(lead, Some((Milestone::LastByte, 0.0)));
    assert_eq!(found!(run, Finding::HandshakeAlone(cost, _) => cost.change.added_ms), Some(43.0));
}

#[test]
fn on_a_lossy_path_p95_leads_if_there_are_samples_for_it() {
    let cells = [classical(), hybrid()].map(|cell| with_loss(1.0, cell));
    let lead = |run| found!(run, Finding::Changes(all) => (all.latency.is_p95, all.costs[0].change.added_ms));
    assert_eq!(lead(with_tails(&cells, &[200, 500])), Some((true, 300.0)));
    assert_eq!(lead(timed(&cells, |cell, _| [100.0, 101.0][cell])), Some((false, 1.0)));
    let median = found!(with_tails(&cells, &[200, 500]), Finding::Changes(all) => all.costs[0].at_the_median);
    assert_eq!(median.flatten().map(|change| change.added_ms), Some(0.0));
}

#[test]
fn post_quantum_certificates_are_qualified_by_a_minimal_chain_and_by_a_second_key_exchange() {
    let qualifiers = |kex, scts| {
        let mut cells =
            [cell("X25519MLKEM768", "ML-DSA-44"), cell("X25519MLKEM768", "ML-DSA-65"), cell(kex, "ML-DSA-87")];
        cells[0].chain.scts = scts;
        let run = steady(&[&[(classical(), 1.0)], &cells.map(|cell| (cell, 2.0))[..]].concat());
        found!(run, Finding::Changes(all) => (all.has_minimal_chain, all.has_exception))
    };
    assert_eq!(qualifiers("X25519MLKEM768", 0), Some((true, false)));
    assert_eq!(qualifiers("ML-KEM-1024", 2), Some((false, true)));
}

#[test]
fn a_larger_change_on_a_better_path_than_the_worst_is_named_too() {
    let cells = [1.0, 5.0].map(|loss| [classical(), hybrid()].map(|cell| with_loss(loss, cell))).concat();
    let larger = |tails_ms| {
        let run = with_second_baseline(with_tails(&cells, tails_ms), 2);
        found!(run, Finding::LargerChange(place, cost) => (place.conditions, cost.change.added_ms))
    };
    assert_eq!(larger(&[100, 400, 1100, 1150]), Some(("50 ms RTT, 1% down and 0% up loss".into(), 300.0)));
    assert_eq!(larger(&[100, 101, 1100, 1150]), None);
}

#[test]
fn failures_stand_in_the_finding_whose_time_they_qualify() {
    let mut run = steady(&[(classical(), 1.0), (hybrid(), 2.0)]);
    fail(&mut run, 1, 3, Cause::Network);
    assert_eq!(found!(run, Finding::Changes(all) => all.costs[0].caveats.failed_percent), Some(Some(25.0)));
}

#[test]
fn cells_without_a_baseline_give_a_range() {
    let mut run = steady(&[(hybrid(), 3.0), (classical(), 1.0)]);
    for planned in &mut run.header.plan.cells {
        planned.baseline = None;
    }
    fail(&mut run, 0, 3, Cause::Timeout);
    assert_eq!(found!(run.clone(), Finding::Latencies(.., caveats) => caveats.failed_percent), Some(Some(25.0)));
    let Range { lowest, highest } = found!(run, Finding::Latencies(_, _, range, _) => range).unwrap();
    assert_eq!((lowest.name.as_str(), highest.map(|time| time.value)), ("X25519 + ECDSA-P256", Some(3.0)));
}

#[test]
fn an_extra_round_trip_counts_as_measured_only_on_a_path_that_showed_it() {
    let is_measured = |cell: Cell, counted| {
        let mut run = steady(&[(cell, 1.0)]);
        overflow(&mut run, 0);
        for path in samples(&mut run, 0).filter_map(|sample| sample.path.as_mut()) {
            path.round_trips = counted;
        }
        found!(run, Finding::ExtraRoundTrips(extra) => extra.is_measured)
    };
    assert_eq!(is_measured(on_4g(hybrid()), 3), Some(true));
    assert_eq!(is_measured(hybrid(), 3), Some(false));
    assert_eq!(is_measured(on_4g(hybrid()), 4), None);
}

#[test]
fn however_much_there_is_to_say_an_answer_has_room_for_what_failed_and_for_what_to_do() {
    let sigs = ["ECDSA-P256", "ML-DSA-65", "RSA-2048", "Ed25519"].map(|sig| (cell("X25519MLKEM768", sig), 2.0));
    let mut run = steady(&[&[(classical(), 1.0)], &sigs[..]].concat());
    overflow(&mut run, 2);
    fail(&mut run, 4, 12, Cause::Network);
    let found = findings(run);
    assert!(
        matches!(found[..], [_, _, _, _, Finding::Closing(Some(Gap::Unmeasured(1, 5)), Some(NextStep::Verdict(..)))]),
        "{found:?}"
    );
}

#[test]
fn a_study_is_not_judged_by_a_policy_that_it_does_not_name() {
    let mut run = steady(&[(classical(), 1.0), (hybrid(), 1.0)]);
    run.header.plan.step = Some("a".into());
    assert!(matches!(findings(run)[..], [.., Finding::Closing(_, Some(NextStep::Advise))]));
}

#[test]
fn an_overhead_is_followed_from_the_fewest_requests_to_the_most() {
    let with = |requests, cell| Cell { requests, ..cell };
    let run = steady(&[(with(9, classical()), 10.0), (with(9, hybrid()), 11.0), (classical(), 2.0), (hybrid(), 3.0)]);
    let course = found!(with_second_baseline(run, 2), Finding::Reuse(axis, _, ends) => (axis, ends.map(|end| (end.at, end.percent.round()))));
    assert_eq!(course, Some((ReuseAxis::Requests, [(1.0, 50.0), (9.0, 10.0)])));
}

/// A load in which each cell completes `done` handshakes a second, with half of its time in `ms` as CPU time.
fn loaded(done: u64, ms: [u64; 3]) -> Run {
    let mut run = load_test(&[classical(), hybrid(), cell("P-256", "ECDSA-P256")]);
    for (data, ms) in run.cells.iter_mut().zip(ms) {
        data.slices = phase(LoadPhase::Main, LoadModel::Rate(done as f64), [done, 0], ms);
    }
    run
}

#[test]
fn extra_cpu_time_is_significant_only_beyond_the_noise() {
    let costs = found!(loaded(100, [2, 3, 2]), Finding::LoadCosts(costs, _) => costs).unwrap();
    let figures = costs.iter().map(|cost| (cost.cores.unwrap().0, cost.cpu.unwrap().is_significant()));
    assert_eq!(Vec::from_iter(figures), [(10.0, Some(false)), (15.0, Some(true))]);
}

#[test]
fn cores_are_advised_for_the_dearest_configuration_of_any_baseline() {
    let run = with_second_baseline(loaded(600, [2, 3, 8]), 2);
    assert_eq!(found!(run.clone(), Finding::DearestOtherLoad(cost) => cost.cores.unwrap().0), Some(40.0));
    assert_eq!(found!(run, Finding::Closing(_, Some(NextStep::Provide(provision))) => provision.cores), Some(40.0));
}

#[test]
fn a_load_with_failures_says_so_and_advises_no_cores() {
    let mut run = loaded(600, [2, 3, 2]);
    run.cells[0].slices = phase(LoadPhase::Main, LoadModel::Connections(8), [600, 150], 2);
    assert_eq!(found!(run.clone(), Finding::Sizing(sizing) => sizing.cost.caveats.failed_percent), Some(Some(20.0)));
    assert!(matches!(findings(run)[..], [.., Finding::Closing(_, Some(NextStep::RemoveFailures))]));
}

#[test]
fn full_handshakes_lead_before_resumed_ones_and_are_named_as_full() {
    let resumed = |cell| Cell { handshake: Handshake::Resumed, ..cell };
    let run = steady(&[(resumed(classical()), 1.0), (resumed(hybrid()), 1.0), (classical(), 2.0), (hybrid(), 3.0)]);
    let baseline = found!(with_second_baseline(run, 2), Finding::Baseline(baseline) => baseline).unwrap();
    assert_eq!((baseline.place.conditions.as_str(), baseline.ms), ("full", 2.0));
}

#[test]
fn cores_are_advised_only_from_a_server_that_was_busy() {
    assert!(matches!(
        findings(loaded(600, [2, 3, 2]))[..],
        [.., Finding::Closing(_, Some(NextStep::Provide(Provision { cores: 15.0, name: Some(_), .. })))]
    ));
    assert!(matches!(findings(loaded(20, [2, 3, 2]))[..], [.., Finding::Closing(_, Some(NextStep::LoadHarder))]));
}
