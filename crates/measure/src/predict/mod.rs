//! Models that predict round trips from sizes.

mod quic;
mod tcp;

use std::time::Duration;

use pqshake_results::{Cell, PathSpec, Prediction, Sides, Transport};

pub(crate) use tcp::extra_round_trips;

use crate::transcript::Transcript;

/// A cell that is not on an emulated path is modelled on the default one with this round-trip time.
const DEFAULT_RTT_MS: f64 = 100.0;
/// A shorter computation varies too much from run to run to build a prediction on.
const MIN_NOTABLE: Duration = Duration::from_millis(20);
/// How a computation's time may compare with the trial's. ML-DSA's signing varies this much, and so does a busy machine.
const COMPUTE_SCALES: [f64; 5] = [0.25, 0.5, 1.0, 2.0, 4.0];

/// A prediction, and what else than sizes decides the count.
pub(crate) struct Estimate {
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
    fn allow(&mut self, counts: impl IntoIterator<Item = u32>, cause: &'static str) {
        let own = &mut self.prediction;
        for count in counts.into_iter().filter(|&count| count != own.round_trips) {
            own.min_round_trips = Some(own.min_round_trips.unwrap_or(own.round_trips).min(count));
            own.max_round_trips = Some(own.max_round_trips.unwrap_or(own.round_trips).max(count));
            if !self.causes.contains(&cause) {
                self.causes.push(cause);
            }
        }
    }

    /// Takes the upper end off the range, and makes it begin no higher than `least`. Call it last.
    fn allow_any_from(&mut self, least: u32, cause: &'static str) {
        let own = &mut self.prediction;
        own.min_round_trips = Some(own.min_round_trips.unwrap_or(own.round_trips).min(least));
        own.max_round_trips = None;
        self.causes = vec![cause];
    }

    /// `None` if sizes alone decide the count.
    pub fn warning(&self) -> Option<String> {
        self.prediction.min_round_trips?;
        let range = self.prediction.round_trips_text();
        Some(format!(
            "the predicted round trips and margin are not exact: the handshake may take {range} round trips, \
             depending on {}",
            self.causes.join(", and on ")
        ))
    }
}

pub(crate) fn predict(cell: &Cell, transcript: &Transcript) -> Estimate {
    if let Some(estimate) = cell.network.path().and_then(|path| on_path(cell, transcript, path, true)) {
        return estimate;
    }
    let path = PathSpec { rtt_ms: DEFAULT_RTT_MS, ..PathSpec::default() };
    let mut prediction = on_path(cell, transcript, &path, false).expect("the default path suits both").prediction;
    (prediction.min_round_trips, prediction.max_round_trips) = (None, None);
    let mut estimate = Estimate::from(prediction);
    if cell.network.path().is_some() {
        let least = cell.least_round_trips(transcript.retry_flights.is_some());
        estimate.allow_any_from(least, "a path that the model cannot follow");
    }
    estimate
}

/// Unless it `is_timed`, computing takes no time.
fn on_path(cell: &Cell, transcript: &Transcript, path: &PathSpec, is_timed: bool) -> Option<Estimate> {
    let pauses = if is_timed { &transcript.server_pauses[..] } else { &[] };
    let sizes = |name| transcript.messages.iter().filter(move |message| message.name == name).map(|sent| sent.bytes);
    if cell.transport == Transport::Tcp {
        let (retry, flights) = (transcript.retry_flights.clone(), transcript.flights.clone());
        let writes = tcp::Writes { retry, flights, pauses: pauses.into() };
        return Some(tcp::predict(&writes, path));
    }
    let retry = sizes("ClientHello").nth(1).zip(sizes("HelloRetryRequest").next());
    let handshake = quic::Handshake {
        first_hello_bytes: sizes("ClientHello").next()?,
        retry: retry.map(|(client, server)| Sides { client, server }),
        server_hello_bytes: sizes("ServerHello").sum(),
        flight_bytes: transcript.flights.server.iter().sum(),
    };
    let client = if is_timed { transcript.client_cpu } else { Duration::ZERO };
    quic::predict(&handshake, cell.validation, Sides { client, server: pauses.iter().sum() }, path)
}

/// A computation's time, if that is long enough on this path to be part of the prediction.
fn notable(time: Duration, path: &PathSpec) -> Option<Duration> {
    (time >= MIN_NOTABLE.max(Duration::from_secs_f64(path.rtt_ms / 2e3))).then_some(time)
}
