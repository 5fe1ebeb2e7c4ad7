//! The test for timing leaks: times decapsulation or signing with one key, on a fixed input and on fresh ones, in a random order.

use std::time::{Duration, Instant};

use pqshake_crypto::Error;
use pqshake_results::{Contrast, Timings};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::clock::timed;
use super::fixture::{Fixture, message};

/// Times count from their round's median, so a round needs a few.
const MIN_CALLS: u64 = 8;

/// Times one round of calls, each on the fixed input or on a fresh one.
pub(super) fn compare_inputs(
    fixture: &Fixture,
    contrast: Contrast,
    max_calls: u64,
    slice: Duration,
    random: &mut ChaCha8Rng,
) -> Result<Timings, Error> {
    let fixed_input: &[u8] = match fixture {
        Fixture::Kem { keys, .. } => &keys[0].1.ciphertext,
        Fixture::Signature { keys, .. } => &keys[0].1,
    };
    let call = |input: &[u8]| match fixture {
        Fixture::Kem { keys, .. } => keys[0].0.decapsulate(input),
        Fixture::Signature { keys, .. } => keys[0].0.sign(input),
    };
    let start = Instant::now();
    call(fixed_input)?;
    let count = (slice.div_duration_f64(start.elapsed()) as u64).max(MIN_CALLS).min(max_calls);

    // Both classes cost the same to prepare and lie in one buffer, so that only their bytes differ.
    let (mut inputs, mut timings) = (Vec::new(), Timings::default());
    for _ in 0..count {
        let mut fresh = match fixture {
            Fixture::Kem { scheme, keys } => scheme.encapsulate(keys[0].0.public_key())?.ciphertext,
            Fixture::Signature { .. } => message(random).into(),
        };
        if contrast == Contrast::Invalid {
            let bit = random.random_range(0..8 * fresh.len() as u32) as usize;
            fresh[bit / 8] ^= 1 << (bit % 8);
        }
        let fixed = random.random();
        inputs.extend(if fixed { fixed_input } else { &fresh });
        timings.fixed.push(fixed);
    }
    for input in inputs.chunks(fixed_input.len()) {
        let (result, tick) = timed(|| call(input));
        if contrast == Contrast::Random {
            result?;
        }
        timings.ns.push(tick.time.as_nanos() as u64);
    }
    Ok(timings)
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::sync::Arc;

    use pqshake_analysis::stats::largest_difference;
    use pqshake_analysis::summary::Verdict;
    use pqshake_crypto::{Encapsulation, Kem, KemKey};
    use rand::SeedableRng;

    use super::*;

    /// A KEM whose ciphertext is its secret, twice. If it leaks, it compares the halves with an early exit.
    #[derive(Clone, Copy)]
    struct TestKem {
        leaks: bool,
    }

    const HALF: usize = 2048;

    impl Kem for TestKem {
        fn generate(&self) -> Result<Box<dyn KemKey>, Error> {
            Ok(Box::new(*self))
        }

        fn encapsulate(&self, _: &[u8]) -> Result<Encapsulation, Error> {
            Ok(Encapsulation { ciphertext: vec![7; 2 * HALF], secret: vec![7; HALF] })
        }
    }

    impl KemKey for TestKem {
        fn public_key(&self) -> &[u8] {
            &[]
        }

        fn decapsulate(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
            let (secret, copy) = ciphertext.split_at(HALF);
            let mut differences = secret.iter().zip(copy).map(|(a, b)| black_box(a ^ b));
            black_box(if self.leaks { differences.find(|&bits| bits != 0) } else { differences.reduce(|a, b| a | b) });
            Ok(secret.into())
        }
    }

    fn t(leaks: bool) -> Option<f64> {
        let (fixture, mut random) = (Fixture::kem(Arc::new(TestKem { leaks })).unwrap(), ChaCha8Rng::seed_from_u64(1));
        let round = |_| {
            let timings = compare_inputs(&fixture, Contrast::Invalid, 100, Duration::MAX, &mut random).unwrap();
            timings.ns.iter().map(|&ns| ns as f64).zip(timings.fixed).collect()
        };
        largest_difference(&(0..50).map(round).collect::<Vec<_>>()).map(|difference| difference.t)
    }

    #[test]
    fn an_early_exit_that_was_planted_is_found_and_without_it_nothing_is() {
        assert_eq!(Verdict::of(t(true), 5000, false), Verdict::LeakFound);
        assert_ne!(Verdict::of(t(false), 5000, false), Verdict::LeakFound);
    }
}
