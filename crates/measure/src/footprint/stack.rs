//! Finds the call stack's high-water mark: calls run on a stack that is filled with a pattern, and overwrite it.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::gauge::Gauge;

/// Twice the usual limit of the stack on which the same handshake has already run.
const BYTES: usize = 16 << 20;
const PAINT: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

/// A call stack that was filled with [`PAINT`] before its first use.
pub(super) struct PaintedStack(Vec<u128>);

impl PaintedStack {
    pub fn new() -> Self {
        Self(vec![PAINT; BYTES / size_of::<u128>()])
    }

    /// The most that has been used. Stacks grow downwards.
    pub fn high_water_bytes(&self) -> u64 {
        (BYTES - size_of::<u128>() * self.0.iter().take_while(|&&word| word == PAINT).count()) as u64
    }
}

impl Gauge for PaintedStack {
    fn during<T>(&mut self, call: impl FnOnce() -> T) -> T {
        // SAFETY: the buffer is aligned to 16 bytes and large enough, and no panic leaves it.
        unsafe { psm::on_stack(self.0.as_mut_ptr().cast(), BYTES, || catch_unwind(AssertUnwindSafe(call))) }
            .unwrap_or_else(|panic| resume_unwind(panic))
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::sync::Arc;
    use std::task::Poll;

    use pqshake_catalogue::AlgorithmInfo;
    use pqshake_crypto::ImplementationInfo;
    use pqshake_net::lock;
    use pqshake_results::{Side, Sides};
    use pqshake_tls::{Context, Endpoint, Error, Negotiated, Ticket, Transport};

    use super::super::instrumented::Instrumented;
    use super::*;

    /// A stack whose handshake is one frame of this size.
    struct TestStack<const FRAME: usize>;

    impl<const FRAME: usize> Context for TestStack<FRAME> {
        fn endpoint(&self, _: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
            Ok(Box::new(Self))
        }

        fn info(&self, _: &AlgorithmInfo) -> ImplementationInfo {
            unreachable!()
        }
    }

    impl<const FRAME: usize> Endpoint for TestStack<FRAME> {
        fn handshake(&mut self, _: &mut dyn Transport) -> Result<Poll<()>, Error> {
            black_box(&mut [0u8; FRAME]);
            Ok(Poll::Ready(()))
        }

        fn read(&mut self, _: &mut dyn Transport, _: &mut [u8]) -> Result<Poll<usize>, Error> {
            Ok(Poll::Pending)
        }

        fn write(&mut self, _: &mut dyn Transport, _: &[u8]) -> Result<Poll<usize>, Error> {
            Ok(Poll::Pending)
        }

        fn close(&mut self, _: &mut dyn Transport) {}

        fn negotiated(&self) -> Negotiated<'_> {
            unreachable!()
        }

        fn take_ticket(&mut self) -> Option<Ticket> {
            None
        }
    }

    #[test]
    fn a_known_frame_is_found_to_within_1_kib() {
        let doubles: Sides<(u64, Arc<dyn Context>)> =
            Sides { client: (3_000, Arc::new(TestStack::<3_000>)), server: (700_000, Arc::new(TestStack::<700_000>)) };
        for (frame, inner) in Side::BOTH.map(|side| doubles[side].clone()) {
            let context = Instrumented { inner, gauge: Arc::new(PaintedStack::new().into()) };
            let (mut endpoint, transport) = (context.endpoint(None).unwrap(), &mut std::io::empty());
            assert!(endpoint.handshake(transport).unwrap().is_ready());
            assert!(endpoint.read(transport, &mut []).unwrap().is_pending());
            let found = lock(&context.gauge).high_water_bytes();
            assert!((frame..frame + 1024).contains(&found), "{found} B for a frame of {frame} B");
        }
    }
}
