//! Reads the settings that say how to sample, and not what.

use pqshake_catalogue::Catalogue;
use pqshake_results::quantities::{positive_percent, positive_seconds, whole};
use pqshake_results::{Goal, Measurement, Plan};

use crate::settings::{InputError, Layer};

const DEFAULT_PRECISION_PERCENT: f64 = 1.0;

/// A plan with what holds for the whole run, and nothing to measure yet. `seed` is used unless the settings give one.
pub fn empty_plan(settings: &Layer, seed: u64) -> Result<Plan, InputError> {
    Ok(Plan {
        title: None,
        measurement: Measurement::Time,
        cells: Vec::new(),
        primitives: Vec::new(),
        providers: settings.paths("provider"),
        algorithms: Catalogue::default(),
        budget_s: settings.one("budget", positive_seconds)?,
        repeat: settings.one("repeat", |text| whole(text, 1..=1000))?.unwrap_or(1),
        seed: settings.one("seed", |text| whole(text, 0..=u64::MAX))?.unwrap_or(seed),
        overlap: !settings.switch("sequential")?,
        jobs: settings.one("jobs", |text| whole(text, 1..=1024))?.unwrap_or(1),
        step: None,
        shard: None,
        site: None,
        gate: None,
        counter: None,
    })
}

/// When the sampling of each cell of a step ends.
pub fn goal(settings: &Layer) -> Result<Goal, InputError> {
    let precision = settings.one("precision", positive_percent)?;
    let samples = settings.one("samples", |text| whole(text, 1..=100_000_000))?;
    if !settings.has("window") {
        settings.refuse(["windows"], "needs their length; add --window, such as 10s")?;
    }
    let windows = settings.one("windows", |text| whole(text, 1..=100_000))?;
    let counted = windows.map(Goal::Windows).or(samples.map(Goal::Samples));
    Ok(counted.unwrap_or(Goal::PrecisionPercent(precision.unwrap_or(DEFAULT_PRECISION_PERCENT))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_refused, flags};

    #[test]
    fn windows_win_over_samples_and_samples_over_precision() {
        let goal = |words| goal(&flags(words)).unwrap();
        assert_eq!(goal(""), Goal::PrecisionPercent(1.0));
        assert_eq!(goal("--precision 5% --samples 7"), Goal::Samples(7));
        assert_eq!(goal("--samples 7 --window 1s --windows 3"), Goal::Windows(3));
    }

    #[test]
    fn a_goal_that_cannot_be_reached_or_counted_is_refused() {
        assert_refused(goal(&flags("--precision 0%")), "must be more than 0");
        assert_refused(goal(&flags("--samples 0")), "from 1 to");
        assert_refused(goal(&flags("--windows 3")), "add --window");
    }

    #[test]
    fn the_users_seed_replaces_the_random_one() {
        assert_eq!(["", "--seed 7"].map(|words| empty_plan(&flags(words), 1).unwrap().seed), [1, 7]);
    }
}
