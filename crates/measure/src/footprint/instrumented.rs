//! Wraps a TLS stack so that a gauge measures every call into it, from making an endpoint until that is idle.

use std::io::{self, IoSlice, Read, Write};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::ImplementationInfo;
use pqshake_net::lock;
use pqshake_tls::{Context, Endpoint, Error, Negotiated, Ticket, Transport};

use super::gauge::Gauge;
use super::heap::uncounted;

/// A TLS context or endpoint whose calls are measured.
pub(super) struct Instrumented<I, G> {
    pub inner: I,
    pub gauge: Arc<Mutex<G>>,
}

impl<G: Gauge> Context for Instrumented<Arc<dyn Context>, G> {
    fn endpoint(&self, ticket: Option<Ticket>) -> Result<Box<dyn Endpoint>, Error> {
        let inner = lock(&self.gauge).during(|| self.inner.endpoint(ticket))?;
        Ok(Box::new(Instrumented { inner, gauge: self.gauge.clone() }))
    }

    fn info(&self, algorithm: &AlgorithmInfo) -> ImplementationInfo {
        self.inner.info(algorithm)
    }
}

impl<G: Gauge> Endpoint for Instrumented<Box<dyn Endpoint>, G> {
    fn handshake(&mut self, transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        lock(&self.gauge).during(|| self.inner.handshake(&mut Uncounted(transport)))
    }

    fn read(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        lock(&self.gauge).during(|| self.inner.read(&mut Uncounted(transport), buffer))
    }

    fn write(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        lock(&self.gauge).during(|| self.inner.write(&mut Uncounted(transport), bytes))
    }

    fn close(&mut self, transport: &mut dyn Transport) {
        self.inner.close(transport);
    }

    fn negotiated(&self) -> Negotiated<'_> {
        self.inner.negotiated()
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.inner.take_ticket()
    }
}

/// The transport stands for the kernel's buffers, which are not the stack's.
struct Uncounted<'a>(&'a mut dyn Transport);

impl Read for Uncounted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        uncounted(|| self.0.read(buffer))
    }
}

impl Write for Uncounted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        uncounted(|| self.0.write(bytes))
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        uncounted(|| self.0.write_vectored(pieces))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
