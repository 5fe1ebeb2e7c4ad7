//! Tests one direction of a path in virtual time.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const MS: Duration = Duration::from_millis(1);
const CLEAR: Shaping =
    Shaping { delay: MS, jitter: Duration::ZERO, loss: 0.0, burst: None, bit_per_s: None, queue_packets: 100 };

/// Whether each of many packets is lost.
fn losses(shape: Shaping, seed: u64) -> Vec<bool> {
    let mut direction = Direction::new(shape, seed.into());
    (0..20_000).map(|index| direction.admit(MS * index, 100) == PacketOutcome::Lost).collect()
}

/// When the last of these packets arrives, if they enter 10 µs apart from `start` on.
fn flight(direction: &mut Direction, start: Duration, packets: u32) -> Duration {
    let outcomes = (0..packets).map(|index| direction.admit(start + Duration::from_micros(10) * index, 1500));
    let Some(PacketOutcome::Arrives(last)) = outcomes.last() else { panic!("nothing is lost on this path") };
    last
}

#[test]
fn a_full_queue_drops_the_tail_and_takes_packets_again_once_it_has_drained() {
    let mut direction = Direction::new(Shaping { bit_per_s: Some(8_000_000), queue_packets: 2, ..CLEAR }, 0.into());
    let outcomes = [0, 0, 0, 1].map(|ms| direction.admit(MS * ms, 1000));
    assert_eq!(
        outcomes,
        [
            PacketOutcome::Arrives(2 * MS),
            PacketOutcome::Arrives(3 * MS),
            PacketOutcome::Overflowed,
            PacketOutcome::Arrives(4 * MS)
        ]
    );
}

#[test]
fn total_loss_spares_nothing() {
    for burst in [None, Some(3.0)] {
        assert!(losses(Shaping { loss: 1.0, burst, ..CLEAR }, 1).into_iter().all(|lost| lost));
    }
}

#[test]
fn the_seed_alone_decides_which_packets_are_lost() {
    let lossy = Shaping { loss: 0.1, ..CLEAR };
    assert_eq!(losses(lossy.clone(), 1), losses(Shaping { jitter: MS, ..lossy.clone() }, 1));
    assert_ne!(losses(lossy.clone(), 1), losses(lossy, 2));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Config::default() })]

    #[test]
    fn packets_keep_their_order_and_their_delay_stays_within_the_jitter(
        jitter_ms in 0..=50u32,
        gaps_us in prop::collection::vec(0..20_000u64, 1..200),
        seed: u64,
    ) {
        let mut direction = Direction::new(Shaping { delay: 50 * MS, jitter: jitter_ms * MS, ..CLEAR }, seed.into());
        let (mut now, mut previous) = (Duration::ZERO, Duration::ZERO);
        for gap in gaps_us {
            now += Duration::from_micros(gap);
            let PacketOutcome::Arrives(at) = direction.admit(now, 1500) else { panic!("nothing is lost on this path") };
            prop_assert!(at >= previous && (at - now).abs_diff(50 * MS) <= jitter_ms * MS);
            previous = at;
        }
    }

    #[test]
    fn jitter_spreads_a_flight_of_any_length_around_the_delay(
        jitter_ms in 5..=50u32,
        packets in 1..60u32,
        start_ms in 0..2000u32,
        first_seed: u32,
    ) {
        let (shape, start) = (Shaping { delay: 50 * MS, jitter: jitter_ms * MS, ..CLEAR }, start_ms * MS);
        let steady = flight(&mut Direction::new(Shaping { jitter: Duration::ZERO, ..shape.clone() }, 0.into()), start, packets);
        let deviation = |index: u64| {
            let arrival = flight(&mut Direction::new(shape.clone(), (u64::from(first_seed) + index).into()), start, packets);
            (arrival.as_secs_f64() - steady.as_secs_f64()) / shape.jitter.as_secs_f64()
        };
        let mut deviations: Vec<_> = (0..2000).map(deviation).collect();
        deviations.sort_by(f64::total_cmp);
        let [low, median, high] = [100, 1000, 1900].map(|rank| deviations[rank]);
        prop_assert!(median.abs() < 0.08, "the median is {median} of the jitter");
        prop_assert!(low < -0.65 && high > 0.65, "nine in ten lie from {low} to {high} of the jitter");
    }

    #[test]
    fn the_delay_depends_on_its_seed_and_the_time_but_not_on_the_traffic(packets in 1..200u32, delay: u64) {
        let shape = Shaping { delay: 50 * MS, jitter: 25 * MS, ..CLEAR };
        let direction = |loss, delay| Direction::new(shape.clone(), Seeds { loss, delay });
        let mut busy = direction(1, delay);
        let first_delay = flight(&mut busy, Duration::ZERO, packets);
        let later = |direction: &mut Direction| flight(direction, 1000 * MS, 1) - 1000 * MS;
        let quiet = later(&mut direction(2, delay));
        prop_assert_eq!(later(&mut busy), quiet);
        prop_assert_ne!(later(&mut direction(2, delay ^ 1)), quiet);
        prop_assert_ne!(first_delay, quiet);
    }

    #[test]
    fn a_burst_leaves_at_the_bottleneck_rate(
        bit_per_s in 1_000..1_000_000_000u64,
        sizes in prop::collection::vec(40..1500usize, 1..100),
    ) {
        let mut direction = Direction::new(Shaping { bit_per_s: Some(bit_per_s), ..CLEAR }, 0.into());
        let outcomes: Vec<_> = sizes.iter().map(|&size| direction.admit(Duration::ZERO, size)).collect();
        let Some(&PacketOutcome::Arrives(last)) = outcomes.last() else { panic!("the queue holds them all") };
        let on_wire = Duration::from_secs_f64(sizes.iter().sum::<usize>() as f64 * 8.0 / bit_per_s as f64);
        prop_assert!(last.abs_diff(MS + on_wire) < Duration::from_micros(1));
    }

    #[test]
    fn losses_come_at_their_rate_and_in_runs_of_their_length(
        loss in 0.05..0.4f64,
        burst in prop::option::of(1.0..4.0f64),
        seed: u64,
    ) {
        let lost = losses(Shaping { loss, burst, ..CLEAR }, seed);
        let runs: Vec<_> = lost.chunk_by(|a, b| a == b).filter(|run| run[0]).map(<[_]>::len).collect();
        let total = runs.iter().sum::<usize>() as f64;
        prop_assert!((total / lost.len() as f64 / loss - 1.0).abs() < 0.25);
        let run_length = burst.unwrap_or(1.0 / (1.0 - loss));
        prop_assert!((total / runs.len() as f64 / run_length - 1.0).abs() < 0.2);
    }
}
