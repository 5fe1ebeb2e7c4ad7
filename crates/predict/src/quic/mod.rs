//! Predicts the round trips of a QUIC handshake from the sizes of its messages.
//!
//! The amplification limit, the congestion window, pacing and the packing of datagrams act on each other, so no formula
//! follows them for long. The model is therefore quinn itself, in virtual time and without cryptography.

mod session;
mod simulation;

use std::time::Duration;

use pqshake_net::SendBlock;
use pqshake_results::{PathSpec, Prediction, QuicSpec, Sides, Transport, Validation};

use crate::estimate::{COMPUTE_SCALES, Estimate, notable};
use simulation::{Delivery, Simulator, Timing};

/// A machine that takes next to no time. The figures come from it, so that they repeat from run to run.
const NOMINAL: Timing = Timing {
    compute: Sides { client: Duration::from_micros(200), server: Duration::from_micros(200) },
    datagram: Duration::from_micros(10),
    timer_lateness: Duration::from_micros(500),
    jitter_seed: None,
};
/// About what a real machine takes. A readiness loop wakes in whole milliseconds.
const USUAL_DATAGRAM: Duration = Duration::from_micros(40);
const USUAL_TIMER_LATENESS: Duration = Duration::from_millis(1);
/// How many connections with jitter show whether it changes the count.
const JITTER_SEEDS: u64 = 8;
/// A simulation has stalled if it delivers nothing in this many events. The widest window draws fewer acknowledgements.
const MAX_IDLE_STEPS: usize = 3000;

/// The sizes of the TLS messages.
#[derive(Clone, Copy)]
pub(super) struct Handshake {
    pub first_hello_bytes: u64,
    /// The second ClientHello, and the HelloRetryRequest that asked for it.
    pub retry: Option<Sides<u64>>,
    pub server_hello_bytes: u64,
    /// From the ServerHello to the server's Finished.
    pub flight_bytes: u64,
}

impl Handshake {
    fn client_hello_bytes(&self) -> u64 {
        self.first_hello_bytes + self.retry.map_or(0, |retry| retry.client)
    }

    /// Where the ServerHello begins among the server's messages.
    fn flight_start(&self) -> u64 {
        self.retry.map_or(0, |retry| retry.server)
    }
}

/// Predicts the round trips of a handshake. `compute` is the time that each side's cryptography took in a trial.
/// `None` if quinn cannot run on this path, or the simulation does not complete.
pub(super) fn predict(
    handshake: &Handshake,
    validation: Validation,
    compute: Sides<Duration>,
    path: &PathSpec,
) -> Option<Estimate> {
    let simulator = Simulator::new(validation, NOMINAL);
    let server = notable(compute.server, path).unwrap_or(NOMINAL.compute.server);
    let timing = Timing { compute: Sides { server, ..NOMINAL.compute }, ..NOMINAL };
    let count = |path: &PathSpec, timing| {
        let has_arrived = |deliveries: &[Delivery]| completing(deliveries, handshake.flight_bytes).is_some();
        Some(simulate(&simulator, handshake, path, timing, has_arrived)?.last()?.round_trips)
    };

    let deliveries = longer_flight(&simulator, handshake, path, timing)?;
    let last = completing(&deliveries, handshake.flight_bytes)?;
    let round_trips = deliveries[last].round_trips;
    let within = |round_trips| deliveries.partition_point(|delivery| delivery.round_trips <= round_trips);
    let bytes_within = |round_trips| Some(deliveries[..within(round_trips)].last()?.flight_bytes);
    let first_round = within(deliveries[0].round_trips);
    let limit = |reason| {
        let binds = deliveries.get(first_round)?.blocked_by == Some(reason);
        binds.then_some(first_round as u64 * QuicSpec::DATAGRAM_BYTES)
    };
    let saves = |&initcwnd_segments: &u32| {
        count(&PathSpec { initcwnd_segments, ..path.clone() }, timing).is_some_and(|fewer| fewer < round_trips)
    };
    let prediction = Prediction {
        round_trips,
        min_round_trips: None,
        max_round_trips: None,
        flight_bytes: handshake.flight_bytes,
        flight_segments: last as u32 + 1,
        spare_bytes: bytes_within(round_trips)? - handshake.flight_bytes,
        excess_bytes: bytes_within(round_trips - 1).map(|fits| handshake.flight_bytes - fits),
        // Past one burst, a wider window only trades its wait for pacing's.
        saving_initcwnd_segments: (path.initcwnd_segments + 1..=QuicSpec::BURST_DATAGRAMS).find(saves),
        initcwnd_segments: path.initcwnd_segments,
        mtu_bytes: path.mtu_bytes,
        amplification_limit_bytes: limit(SendBlock::Amplification),
        pacing_limit_bytes: limit(SendBlock::Pacing),
        receive_window_bytes: None,
    };

    let mut estimate = Estimate::from(prediction);
    let machines = COMPUTE_SCALES.map(|scale| Timing {
        compute: Sides::each(|side| compute[side].mul_f64(scale)),
        datagram: USUAL_DATAGRAM.mul_f64(scale),
        timer_lateness: USUAL_TIMER_LATENESS.mul_f64(scale),
        jitter_seed: None,
    });
    let counts = machines.into_iter().filter_map(|timing| count(path, timing));
    estimate.allow(counts, "how quinn's timers fall between this machine's computations");
    if path.jitter_ms > 0.0 {
        let timings = (0..JITTER_SEEDS).map(|seed| Timing { jitter_seed: Some(2 * seed), ..timing });
        estimate.allow(timings.filter_map(|timing| count(path, timing)), "how jitter falls on paced packets");
    }
    // From its first acknowledgement on, quinn's BBR sets the window by microseconds between packets.
    let min = Transport::Quic.min_round_trips()
        + u32::from(handshake.retry.is_some())
        + u32::from(validation == Validation::Retry);
    if path.cc == "bbr" && estimate.prediction.max_round_trips.unwrap_or(round_trips) > min {
        // Pacing's timer may let go what a window past one burst holds, before any acknowledgement does.
        let must_wait = round_trips > min && path.initcwnd_segments <= QuicSpec::BURST_DATAGRAMS;
        estimate.allow_any_from(min + u32::from(must_wait), "the bandwidth that quinn's BBR estimates");
    }
    Some(estimate)
}

/// The index of the delivery with which a flight of this size is complete.
fn completing(deliveries: &[Delivery], flight_bytes: u64) -> Option<usize> {
    let index = deliveries.partition_point(|delivery| delivery.flight_bytes < flight_bytes);
    (index < deliveries.len()).then_some(index)
}

/// The deliveries of a flight that goes on until it has taken more round trips than the handshake's own.
///
/// When a datagram leaves does not depend on what follows it, so this shows the round trips of every shorter flight.
fn longer_flight(
    simulator: &Simulator,
    handshake: &Handshake,
    path: &PathSpec,
    timing: Timing,
) -> Option<Vec<Delivery>> {
    let is_past = |deliveries: &[Delivery]| {
        let complete = completing(deliveries, handshake.flight_bytes).map(|index| &deliveries[index]);
        complete.zip(deliveries.last()).is_some_and(|(complete, last)| last.round_trips > complete.round_trips)
    };
    let enough_for_slow_start = 2 * (handshake.flight_bytes + path.quic().initial_window_bytes);
    let with = |factor| Handshake { flight_bytes: factor * enough_for_slow_start, ..*handshake };
    simulate(simulator, &with(1), path, timing, is_past).or_else(|| {
        // BBR's window can grow without a bound that matters here, and the bytes to spare are then a lower bound.
        let longest = with(4);
        let is_whole = |deliveries: &[Delivery]| completing(deliveries, longest.flight_bytes).is_some();
        simulate(simulator, &longest, path, timing, |deliveries| is_past(deliveries) || is_whole(deliveries))
    })
}

/// Runs a simulation until its deliveries satisfy `is_enough`; `None` if it ends or stalls before that.
fn simulate(
    simulator: &Simulator,
    handshake: &Handshake,
    path: &PathSpec,
    timing: Timing,
    is_enough: impl Fn(&[Delivery]) -> bool,
) -> Option<Vec<Delivery>> {
    let mut simulation = simulator.start(handshake, path, timing)?;
    while !is_enough(&simulation.deliveries) {
        let (before, mut idle_steps) = (simulation.deliveries.len(), 0..MAX_IDLE_STEPS);
        while simulation.deliveries.len() == before {
            idle_steps.next()?;
            simulation.step()?;
        }
    }
    Some(simulation.deliveries)
}

#[cfg(test)]
#[test]
fn a_simulation_that_can_deliver_nothing_ends() {
    let silent = Handshake { first_hello_bytes: 1000, retry: None, server_hello_bytes: 0, flight_bytes: 0 };
    let simulator = Simulator::new(Validation::None, NOMINAL);
    assert!(
        simulate(&simulator, &silent, &PathSpec::default(), NOMINAL, |deliveries| !deliveries.is_empty()).is_none()
    );
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn bytes_to_spare_and_excess_bytes_are_exactly_what_changes_the_count(
        hello in 200..22_000u64, rest in 100..40_000u64, validation in 0..3usize, initcwnd_segments in 2..40u32,
        rtt_ms in 1.0..400.0,
    ) {
        let path = PathSpec { initcwnd_segments, rtt_ms, ..PathSpec::default() };
        let with = |flight_bytes| {
            let handshake = Handshake { first_hello_bytes: hello, retry: None, server_hello_bytes: hello, flight_bytes };
            predict(&handshake, Validation::ALL[validation], NOMINAL.compute, &path).unwrap().prediction
        };
        let predicted = with(hello + rest);
        proptest::prop_assert_eq!(with(predicted.flight_bytes + predicted.spare_bytes).round_trips, predicted.round_trips);
        proptest::prop_assert!(with(predicted.flight_bytes + predicted.spare_bytes + 1).round_trips > predicted.round_trips);
        if let Some(excess) = predicted.excess_bytes.filter(|&excess| excess < rest) {
            proptest::prop_assert!(with(predicted.flight_bytes - excess).round_trips < predicted.round_trips);
            proptest::prop_assert_eq!(with(predicted.flight_bytes - excess + 1).round_trips, predicted.round_trips);
        }
    }
}
