//! A predicted count of round trips, with the range in which timing can move it.

use std::time::Duration;

use pqshake_results::{PathSpec, Prediction};

/// A shorter computation varies too much from run to run to build a prediction on.
const MIN_NOTABLE: Duration = Duration::from_millis(20);
/// How a computation's time may compare with the trial's. ML-DSA's signing varies this much, and so does a busy machine.
pub(crate) const COMPUTE_SCALES: [f64; 5] = [0.25, 0.5, 1.0, 2.0, 4.0];

/// A prediction, with the things other than sizes that can change its count.
pub struct Estimate {
    /// The count, with its range and the bytes to spare.
    pub prediction: Prediction,
    causes: Vec<&'static str>,
}

impl From<Prediction> for Estimate {
    fn from(prediction: Prediction) -> Self {
        Self { prediction, causes: Vec::new() }
    }
}

impl Estimate {
    /// Widens the prediction's range to counts that `cause` can bring about too.
    pub(crate) fn allow(&mut self, counts: impl IntoIterator<Item = u32>, cause: &'static str) {
        let prediction = &mut self.prediction;
        for count in counts.into_iter().filter(|&count| count != prediction.round_trips) {
            prediction.min_round_trips = Some(prediction.min_round_trips.unwrap_or(prediction.round_trips).min(count));
            prediction.max_round_trips = Some(prediction.max_round_trips.unwrap_or(prediction.round_trips).max(count));
            if !self.causes.contains(&cause) {
                self.causes.push(cause);
            }
        }
    }

    /// Takes the upper end off the range, and makes it begin no higher than `min`. Call it last.
    pub(crate) fn allow_any_from(&mut self, min: u32, cause: &'static str) {
        let prediction = &mut self.prediction;
        prediction.min_round_trips = Some(prediction.min_round_trips.unwrap_or(prediction.round_trips).min(min));
        prediction.max_round_trips = None;
        self.causes = vec![cause];
    }

    /// The warning that the count is not exact; `None` if sizes alone decide it.
    pub fn warning(&self) -> Option<String> {
        self.prediction.min_round_trips?;
        let range = self.prediction.round_trips_text();
        Some(format!(
            "the predicted round trips and bytes to spare are not exact: the handshake may take {range} round trips, \
             depending on {}",
            self.causes.join(", and on ")
        ))
    }
}

/// A computation's time, if that is long enough on this path to be part of the prediction.
pub(crate) fn notable(time: Duration, path: &PathSpec) -> Option<Duration> {
    (time >= MIN_NOTABLE.max(Duration::from_secs_f64(path.rtt_ms / 2e3))).then_some(time)
}
