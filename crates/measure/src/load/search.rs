//! Picks the rates at which to look for the highest that meets an objective.

/// The first rates to try, as shares of the capacity. They give the latency curve, whatever the objective.
const FIXED_STEPS: [f64; 5] = [0.25, 0.5, 0.7, 0.85, 1.0];
const MAX_STEPS: usize = 10;
/// The search ends once a rate that fails is this close above one that meets the objective.
const CLOSE: f64 = 1.03;
const MIN_PER_S: f64 = 1.0;

/// The next rate to try, or `None` when the search is over. `tried` holds each rate so far, and whether it met the
/// objective.
pub(super) fn next_rate(capacity: f64, tried: &[(f64, bool)]) -> Option<f64> {
    if let Some(share) = FIXED_STEPS.get(tried.len()) {
        return Some(share * capacity);
    }
    let rates = |met| tried.iter().filter(move |step| step.1 == met).map(|step| step.0);
    let best = rates(true).reduce(f64::max);
    let next = match (best, rates(false).filter(|&rate| Some(rate) > best).reduce(f64::min)) {
        (Some(best), Some(failed)) => (failed > CLOSE * best).then_some((best + failed) / 2.0),
        (Some(best), None) => Some(1.25 * best),
        (None, failed) => Some(failed? / 4.0).filter(|&rate| rate >= MIN_PER_S),
    };
    next.filter(|_| tried.len() < MAX_STEPS)
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn the_search_ends_close_below_the_limit(limit in 250.0..1500.0f64) {
        let mut tried = Vec::new();
        while let Some(rate) = next_rate(1000.0, &tried) {
            tried.push((rate, rate <= limit));
        }
        let best = tried.iter().filter(|step| step.1).map(|step| step.0).fold(0.0, f64::max);
        proptest::prop_assert!(tried.len() <= MAX_STEPS && best > 0.95 * limit, "{:?}", tried);
    }
}
