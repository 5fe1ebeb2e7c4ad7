//! A model of TCP's slow start, which predicts round trips from the sizes of a stack's writes.
//!
//! The window counts segments, not bytes. With `TCP_NODELAY` each write that finds the window open
//! ends in a short segment, so the first window holds less than its size suggests. Once it is full,
//! further writes merge into full segments, and it doubles with each round trip.

use pqshake_results::{PathSpec, Prediction, Sides};

/// `flights` holds the writes of the last ClientHello, and of the server's answer up to Finished.
pub(super) fn predict(flights: &Sides<Vec<u64>>, retried: bool, path: &PathSpec) -> Prediction {
    let extra = |path: &PathSpec| extra_round_trips(&flights.client, path) + extra_round_trips(&flights.server, path);
    let with_window = |initcwnd_segments| PathSpec { initcwnd_segments, ..path.clone() };
    let flight = Flight::send(&flights.server, path);
    let longest = flight.segments.max(Flight::send(&flights.client, path).segments);
    let now = extra(path);
    Prediction {
        round_trips: 2 + u32::from(retried) + now,
        flight_bytes: flights.server.iter().sum(),
        flight_segments: flight.segments as u32,
        margin_bytes: flight.margin_bytes,
        excess_bytes: flight.excess_bytes,
        saving_initcwnd_segments: (path.initcwnd_segments + 1..=2 * longest as u32)
            .find(|&window| extra(&with_window(window)) < now),
        initcwnd_segments: path.initcwnd_segments,
        mtu_bytes: path.mtu_bytes,
        amplification_limit_bytes: None,
        pacing_limit_bytes: None,
    }
}

/// The round trips that a flight waits for the window to open.
pub(crate) fn extra_round_trips(writes: &[u64], path: &PathSpec) -> u32 {
    Flight::send(writes, path).extra_round_trips
}

#[derive(Debug, PartialEq)]
struct Flight {
    segments: u64,
    extra_round_trips: u32,
    margin_bytes: u64,
    excess_bytes: Option<u64>,
}

impl Flight {
    fn send(writes: &[u64], path: &PathSpec) -> Self {
        let (segment, mut window) = (path.segment_bytes(), u64::from(path.initcwnd_segments.max(1)));
        let (mut segments, mut waiting, mut slack) = (0, 0, 0);
        for &write in writes {
            let sent = write.div_ceil(segment).min(window - segments);
            segments += sent;
            waiting += write.saturating_sub(sent * segment);
            slack = (sent * segment).saturating_sub(write);
        }

        let mut flight = Self {
            segments: segments + waiting.div_ceil(segment),
            extra_round_trips: 0,
            margin_bytes: slack + (window - segments) * segment,
            excess_bytes: None,
        };
        while waiting > 0 {
            window *= 2;
            flight.extra_round_trips += 1;
            flight.excess_bytes = Some(waiting);
            flight.margin_bytes = (window * segment).saturating_sub(waiting);
            waiting = waiting.saturating_sub(window * segment);
        }
        flight
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_write_takes_another_round_trip_at_the_sizes_measured_on_linux() {
        let extra = |bytes| extra_round_trips(&[bytes], &PathSpec::default());
        assert_eq!([14_480, 14_481, 43_440, 43_441].map(extra), [0, 1, 1, 2]);
    }

    #[test]
    fn a_first_write_of_4096_bytes_leaves_room_for_14232() {
        let extra = |bytes: u64| extra_round_trips(&[4096, bytes - 4096], &PathSpec::default());
        assert_eq!([14_232, 14_233].map(extra), [0, 1]);
    }

    #[test]
    fn a_large_client_hello_and_a_retry_each_add_a_round_trip() {
        let flights = Sides { client: vec![21_000], server: vec![2_000] };
        let prediction = predict(&flights, true, &PathSpec::default());
        assert_eq!((prediction.round_trips, prediction.saving_initcwnd_segments), (4, Some(15)));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn margin_excess_and_window_are_exactly_what_changes_the_count(
            writes in prop::collection::vec(1..20_000u64, 1..6),
            initcwnd_segments in 1..40u32,
            mtu_bytes in 576..9216u32,
        ) {
            let path = PathSpec { initcwnd_segments, mtu_bytes, ..PathSpec::default() };
            let flight = Flight::send(&writes, &path);
            let grown = |by: u64| {
                let mut writes = writes.clone();
                *writes.last_mut().unwrap() += by;
                extra_round_trips(&writes, &path)
            };
            prop_assert_eq!(grown(flight.margin_bytes), flight.extra_round_trips);
            prop_assert_eq!(grown(flight.margin_bytes + 1), flight.extra_round_trips + 1);
            prop_assert_eq!(flight.excess_bytes.is_some(), flight.extra_round_trips > 0);

            let saving = predict(&Sides { client: vec![1], server: writes.clone() }, false, &path).saving_initcwnd_segments;
            prop_assert_eq!(saving.is_some(), flight.extra_round_trips > 0);
            if let Some(initcwnd_segments) = saving {
                let wider = PathSpec { initcwnd_segments, ..path };
                prop_assert!(extra_round_trips(&writes, &wider) < flight.extra_round_trips);
            }
        }
    }
}
