//! The audiences that `--audience` can name: the built-in ones, and the user's CSV files.

mod columns;
mod file;
mod numbers;

use pqshake_results::{Audience, AudiencePath};
use statrs::distribution::{ContinuousCDF, Normal};

pub use file::read_audience;

/// The names of the built-in audiences.
pub const BUILT_IN_AUDIENCES: [&str; 3] = ["mobile", "desktop", "global"];

/// The share of `global` that is `mobile`. The rest is `desktop`.
const MOBILE_SHARE: f64 = 0.7;
/// The standard deviation of the logarithm of the round-trip time. It is assumed, and puts p95 at 2.7 times the median.
const SPREAD: f64 = 0.6;
const PATHS: u32 = 100;
/// The paths above this quantile are also slower and lose packets.
const SLOW_FROM: f64 = 0.9;
const SLOW_LOSS_PERCENT: f64 = 0.5;

/// The visitors on one kind of device. `docs/assess.md` gives the source of these figures.
struct Device {
    p75_rtt_ms: f64,
    /// The bandwidth down and up, in kbit/s, of the usual paths and of the slow ones.
    kbit_per_s: [[u64; 2]; 2],
}

const MOBILE: Device = Device { p75_rtt_ms: 151.0, kbit_per_s: [[20_000, 5_000], [1_600, 768]] };
const DESKTOP: Device = Device { p75_rtt_ms: 96.0, kbit_per_s: [[100_000, 20_000], [20_000, 5_000]] };

impl Device {
    /// Paths at evenly spaced quantiles of a log-normal round-trip time, each with this weight.
    fn paths(&self, share: f64) -> impl Iterator<Item = AudiencePath> {
        let factor = |quantile| (SPREAD * Normal::standard().inverse_cdf(quantile)).exp();
        (0..PATHS).map(move |index| {
            let quantile = (f64::from(index) + 0.5) / f64::from(PATHS);
            let is_slow = quantile > SLOW_FROM;
            let [down, up] = self.kbit_per_s[usize::from(is_slow)].map(|kbit| Some(1000 * kbit));
            let loss_percent = if is_slow { SLOW_LOSS_PERCENT } else { 0.0 };
            AudiencePath {
                share,
                rtt_ms: (self.p75_rtt_ms * factor(quantile) / factor(0.75)).round(),
                loss_down_percent: loss_percent,
                loss_up_percent: loss_percent,
                down_bit_per_s: down,
                up_bit_per_s: up,
            }
        })
    }
}

/// The audience with one of the names in [`BUILT_IN_AUDIENCES`].
pub(crate) fn built_in(name: &str) -> Audience {
    let mobile_share = match name {
        "mobile" => 1.0,
        "desktop" => 0.0,
        _ => MOBILE_SHARE,
    };
    let paths = MOBILE.paths(mobile_share).chain(DESKTOP.paths(1.0 - mobile_share));
    Audience::new(name.into(), paths.collect()).expect("it has paths")
}

#[test]
fn the_built_in_audiences_have_the_round_trip_times_that_the_manual_gives() {
    let times = |name| [0.5, 0.75, 0.95].map(|quantile| built_in(name).at(quantile - 1e-9).rtt_ms);
    assert_eq!(BUILT_IN_AUDIENCES.map(times), [[100.0, 150.0, 263.0], [64.0, 95.0, 167.0], [88.0, 135.0, 250.0]]);
}
