//! Tests of which cells the findings name, and of what they claim.

use pqshake_results::{Cell, LoadModel, LoadPhase, Run};

use super::*;
use crate::fixtures::*;

fn findings(run: Run) -> Vec<Finding> {
    source(run).findings().to_vec()
}

fn first_section(run: Run) -> SectionFindings {
    let Finding::Section(section) = findings(run).remove(0) else { panic!("a section comes first") };
    *section
}

fn highlights(cells: &[(Cell, f64)]) -> Vec<(Highlight, bool, f64)> {
    first_section(steady(cells))
        .highlights
        .into_iter()
        .map(|(why, cost)| (why, cost.is_one_of_several, cost.added_ms))
        .collect()
}

#[test]
fn the_fastest_of_each_kind_of_protection_and_the_slowest_are_named() {
    let [ml_dsa_44, ml_dsa_87] = ["ML-DSA-44", "ML-DSA-87"].map(|sig| cell("X25519MLKEM768", sig));
    let expected = [
        (Highlight::KeyExchangeAlone, false, 1.0),
        (Highlight::Certificates, true, 2.0),
        (Highlight::Slowest, true, 4.0),
    ];
    assert_eq!(highlights(&[(classical(), 1.0), (ml_dsa_87, 5.0), (ml_dsa_44, 3.0), (hybrid(), 2.0)]), expected);
}

#[test]
fn a_cell_with_no_more_protection_than_its_baseline_is_only_an_alternative() {
    let other = cell("ML-KEM-768", "ECDSA-P256");
    assert_eq!(highlights(&[(hybrid(), 2.0), (other, 1.0)]), [(Highlight::Alternative, false, -1.0)]);
}

#[test]
fn a_difference_that_changes_sign_between_rounds_is_not_significant() {
    let is_significant = |noise: f64| {
        let ms = |cell: usize, round: u32| [1.0, 1.1 + if round.is_multiple_of(2) { noise } else { -noise }][cell];
        first_section(timed(&[classical(), hybrid()], ms)).highlights[0].1.is_significant
    };
    assert_eq!([0.05, 0.2].map(is_significant), [true, false]);
}

#[test]
fn cells_without_a_baseline_give_a_range() {
    let mut run = steady(&[(hybrid(), 3.0), (classical(), 1.0)]);
    for planned in &mut run.header.plan.cells {
        planned.baseline = None;
    }
    let Range { lowest, highest } = first_section(run).times.unwrap();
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
        first_section(run).extra_round_trips.map(|extra| extra.is_measured)
    };
    assert_eq!(is_measured(on_4g(hybrid()), 3), Some(true));
    assert_eq!(is_measured(hybrid(), 3), Some(false));
    assert_eq!(is_measured(on_4g(hybrid()), 4), None);
}

#[test]
fn a_run_closes_with_the_web_policy_unless_it_is_a_step_or_nothing_can_pass() {
    let has_advice = |run| findings(run).iter().any(|finding| matches!(finding, Finding::WebPolicy(_)));
    let mut run = steady(&[(classical(), 1.0), (hybrid(), 1.0)]);
    assert!(has_advice(run.clone()));
    run.header.plan.step = Some("a".into());
    assert!(!has_advice(run));
    assert!(!has_advice(steady(&[(classical(), 1.0), (cell("P-256", "ECDSA-P256"), 1.0)])));
}

#[test]
fn an_overhead_is_followed_from_the_fewest_requests_to_the_most() {
    let with = |requests, cell| Cell { requests, ..cell };
    let mut run =
        steady(&[(with(9, classical()), 10.0), (with(9, hybrid()), 11.0), (classical(), 2.0), (hybrid(), 3.0)]);
    for planned in &mut run.header.plan.cells[2..] {
        planned.baseline = Some(2);
    }
    let course = findings(run).into_iter().find_map(|finding| match finding {
        Finding::Reuse(axis, _, ends) => Some((axis, ends.map(|end| (end.at, end.percent.round())))),
        _ => None,
    });
    assert_eq!(course, Some((ReuseAxis::Requests, [(1.0, 50.0), (9.0, 10.0)])));
}

#[test]
fn extra_cores_are_claimed_only_beyond_the_noise() {
    let mut run = load_test(&[classical(), hybrid(), cell("P-256", "ECDSA-P256")]);
    for (data, ms) in run.cells.iter_mut().zip([2, 3, 2]) {
        data.slices = phase(LoadPhase::Main, LoadModel::Rate(100.0), [100, 0], ms);
    }
    let extra = findings(run).into_iter().filter_map(|finding| match finding {
        Finding::Load(_, LoadFinding::Cores(.., vs_baseline)) => Some(vs_baseline?.extra_cores),
        _ => None,
    });
    assert_eq!(Vec::from_iter(extra), [Some(5.0), None]);
}
