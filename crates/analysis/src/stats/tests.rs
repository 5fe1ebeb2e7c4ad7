//! Tests of the coverage of confidence intervals, and of how failures and outliers count.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const FAILED: f64 = f64::INFINITY;

fn rounds(values: impl IntoIterator<Item = Vec<f64>>) -> Vec<Round> {
    values.into_iter().zip(0..).map(|(values, number)| Round { number, repeat: 0, values }).collect()
}

fn any_rounds() -> impl Strategy<Value = Vec<Vec<f64>>> {
    prop::collection::vec(prop::collection::vec(0.1..1000.0, 1..12), MIN_ROUNDS..30)
}

/// Rounds around a median of 10, each shifted as a whole, so that neighbours are not independent.
fn drifting(random: &mut ChaCha8Rng, count: usize) -> Vec<Round> {
    rounds((0..count).map(|_| {
        let shift = random.random_range(-2.0..2.0);
        (0..20).map(|_| 10.0 + shift + random.random_range(-0.5..0.5)).collect()
    }))
}

#[test]
fn intervals_hold_the_truth_nineteen_times_in_twenty_though_neighbours_are_alike() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for count in [8, 40] {
        let holds =
            |ci: Option<Interval>, truth| usize::from(ci.is_some_and(|[low, high]| low <= truth && truth <= high));
        let (mut medians, mut ratios) = (0, 0);
        for _ in 0..300 {
            let (cell, baseline) = (drifting(&mut random, count), drifting(&mut random, count));
            medians += holds(describe(&cell).unwrap().ci, 10.0);
            ratios += holds(compare(&cell, &baseline).unwrap().ratio_ci, 1.0);
        }
        assert!(medians >= 275 && ratios >= 275, "{medians} and {ratios} of 300 with {count} rounds");
        assert!(count < 40 || medians < 298 && ratios < 298, "the intervals are needlessly wide");
    }
}

#[test]
fn under_loss_the_ratio_of_medians_has_an_interval_that_holds_the_truth() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    // A lost packet costs a round trip of 32 ms, and the larger handshake loses one more often than not.
    let mut lossy = |share: f64| {
        let mut time = || 64.0 + random.random_range(-1.0..1.0) + if random.random_bool(share) { 32.0 } else { 0.0 };
        rounds((0..100).map(|_| vec![time(), time()]))
    };
    // The medians lie at 5/8 of the fast group and at 2/7 of the slow one.
    let truth = (95.0 + 2.0 * 2.0 / 7.0) / (63.0 + 2.0 * 5.0 / 8.0);
    let holds = |_: &u32| {
        let [low, high] = compare_quantiles(&lossy(0.7), &lossy(0.2), 0.5).unwrap().ratio_ci.unwrap();
        low <= truth && truth <= high
    };
    let held = (0..300).filter(holds).count();
    assert!((275..298).contains(&held), "{held} of 300");
}

#[test]
fn failures_rank_as_slowest_and_a_figure_that_lands_on_one_is_unknown() {
    let values = (1..=90).map(f64::from).chain([FAILED; 10]);
    let times = describe(&rounds([values.collect()])).unwrap();
    assert_eq!((times.median, times.p75, times.p95, times.max), (Some(50.5), Some(75.25), None, 90.0));
    assert_eq!(describe(&rounds([vec![1.0, FAILED, FAILED]])).unwrap().median, None);
    assert_eq!(describe(&rounds([vec![FAILED]])), None);
}

#[test]
fn a_percentile_that_too_few_samples_support_is_left_out() {
    let given = |count: u32| {
        let times = describe(&rounds((0..count).map(|value| vec![1.0 + f64::from(value)]))).unwrap();
        [times.ci.is_some(), times.p75.is_some(), times.p95.is_some(), times.p95_ci.is_some(), times.p99.is_some()]
    };
    for (figure, least) in [6, 12, 60, 200, 300].into_iter().enumerate() {
        assert_eq!([given(least - 1)[figure], given(least)[figure]], [false, true], "from {least} samples");
    }
}

#[test]
fn an_outlier_is_counted_and_kept() {
    let values = rounds([[vec![1.0; 19], vec![101.0]].concat()]);
    let times = describe(&values).unwrap();
    assert_eq!(trimmed(&values, &times), Some(Trimmed { mean: 1.0, stddev: Some(0.0) }));
    assert_eq!((times.outliers, times.mean, times.max), (Some(1), Some(6.0), 101.0));
}

#[test]
fn workers_that_disagree_widen_the_interval() {
    let baseline = rounds(vec![vec![1.0]; 30]);
    let mut cell = rounds((0..30).map(|round| vec![if round < 20 { 2.0 } else { 2.4 }]));
    assert_eq!(compare(&cell, &baseline).unwrap().ratio_ci.unwrap()[0], 2.0);
    for round in &mut cell {
        round.repeat = round.number / 10;
    }
    assert!(compare(&cell, &baseline).unwrap().ratio_ci.unwrap()[0] < 1.6);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 100, ..Config::default() })]

    #[test]
    fn percentiles_are_in_order_and_the_interval_holds_the_median(values in any_rounds()) {
        let times = describe(&rounds(values)).unwrap();
        let [low, high] = times.ci.unwrap();
        let figures = [Some(times.min), times.p25, times.median, times.p75, times.p95, times.p99, Some(times.max)];
        prop_assert!(figures.iter().flatten().is_sorted());
        prop_assert!([times.min, low, times.median.unwrap(), high, times.max].is_sorted());
    }

    #[test]
    fn drift_that_hits_both_cells_alike_leaves_the_ratio_exact(values in any_rounds(), factor in 0.1..10.0f64) {
        let scaled = values.iter().map(|round| round.iter().map(|value| value * factor).collect());
        let compared = compare(&rounds(scaled), &rounds(values.clone())).unwrap();
        let [low, high] = compared.ratio_ci.unwrap();
        prop_assert!([low, compared.ratio, high].iter().all(|ratio| (ratio / factor - 1.0).abs() < 1e-9));
    }

    #[test]
    fn medians_compare_as_a_reader_would_divide_and_subtract_them(values in any_rounds(), baseline in any_rounds()) {
        let (cell, baseline) = (rounds(values), rounds(baseline));
        let [ours, base] = [&cell, &baseline].map(|rounds| describe(rounds).unwrap().median.unwrap());
        let compared = compare_quantiles(&cell, &baseline, 0.5).unwrap();
        prop_assert_eq!([compared.ratio, compared.difference], [ours / base, ours - base]);
        let [low, high] = compared.ratio_ci.unwrap();
        prop_assert!([low, compared.ratio, high].is_sorted());
        prop_assert_eq!(compare_quantiles(&cell, &cell, 0.5).unwrap().ratio_ci, Some([1.0, 1.0]));
    }

    #[test]
    fn rounds_that_only_one_cell_has_do_not_count(values in any_rounds(), baseline in any_rounds()) {
        let shared = values.len().min(baseline.len());
        let (cell, baseline) = (rounds(values), rounds(baseline));
        prop_assert_eq!(compare(&cell, &baseline), compare(&cell[..shared], &baseline[..shared]));
    }
}

#[test]
fn a_small_difference_shows_through_drift_and_interruptions_and_none_is_made_up() {
    let t = |seed, extra: f64| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let round = |_| {
            let drift = random.random_range(1000.0..2000.0);
            let call = |_| {
                let (fixed, interrupted) = (random.random_bool(0.5), random.random_bool(0.03));
                let noise = random.random_range(0.0..if interrupted { 1e6 } else { 50.0 });
                (drift + noise + if fixed { extra } else { 0.0 }, fixed)
            };
            (0..100).map(call).collect()
        };
        largest_difference(&(0..100).map(round).collect::<Vec<_>>()).unwrap().t
    };
    for seed in 0..20 {
        let (none, small) = (t(seed, 0.0), t(seed, 8.0));
        assert!(none.abs() < 4.5 && small > 10.0, "seed {seed}: {none} and {small}");
    }
}

#[test]
fn the_interval_of_a_shift_holds_the_truth_nineteen_times_in_twenty() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut holds = [0; 2];
    for _ in 0..100 {
        // Round-trip times from 20 to 220 ms have 170 at p75. One option adds 1 ms, and the other a round trip.
        let rtts = Vec::from_iter((0..320).map(|_| random.random_range(20.0..220.0)));
        let mut times =
            |time: fn(f64) -> f64| Vec::from_iter(rtts.iter().map(|&rtt| time(rtt) + random.random_range(0.0..3.0)));
        let today = times(|rtt| 2.0 * rtt);
        for (index, (option, truth)) in
            [(times(|rtt| 2.0 * rtt + 1.0), 1.0), (times(|rtt| 3.0 * rtt), 170.0)].iter().enumerate()
        {
            let [low, high] = quantile_shift(option, &today, 0.75).unwrap().1.unwrap();
            holds[index] += usize::from((low..=high).contains(truth));
        }
    }
    assert!(holds.iter().all(|&count| count >= 91), "{holds:?} of 100");
}

#[test]
fn a_shift_near_the_edge_of_two_groups_is_that_of_the_group_in_which_the_quantile_lies() {
    let times = |trips: f64| Vec::from_iter((0..100).map(|index| trips * if index % 25 < 19 { 20.0 } else { 200.0 }));
    let shift = |p| quantile_shift(&times(3.0), &times(2.0), p).unwrap().0;
    assert_eq!([0.5, 0.75, 0.77, 0.95].map(shift), [20.0, 20.0, 200.0, 200.0]);
    assert_eq!(quantile_shift(&[FAILED], &[1.0], 0.5), None);
}
