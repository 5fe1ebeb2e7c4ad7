//! quinn's congestion controllers, wrapped so that a datagram can be exempt from the congestion window, and so that
//! quinn's reads of the window can be counted.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use pqshake_protocol::QuicSpec;
use pqshake_tls::Error;
use quinn_proto::RttEstimator;
use quinn_proto::congestion::{BbrConfig, Controller, ControllerFactory, CubicConfig, NewRenoConfig};

/// More than is ever in flight, and past what quinn paces.
const NO_LIMIT_BYTES: u64 = 1 << 32;

thread_local! {
    static IS_EXEMPT: Cell<bool> = const { Cell::new(false) };
    static CHECKS: Cell<WindowChecks> = const { Cell::new(WindowChecks::NONE) };
}

/// How quinn consulted the congestion window while it was asked for one datagram.
#[derive(Clone, Copy)]
pub struct WindowChecks {
    /// How often quinn read the window.
    pub count: u32,
    /// Whether another datagram would have reached the window.
    pub is_full: bool,
}

impl WindowChecks {
    /// quinn did not read the window.
    pub const NONE: Self = Self { count: 0, is_full: false };

    /// Calls `send`, and counts the reads of the window during that call.
    pub fn during<T>(send: impl FnOnce() -> T) -> (T, Self) {
        CHECKS.set(Self::NONE);
        (send(), CHECKS.get())
    }
}

/// The congestion controller that `spec` names, with its initial window.
pub(super) fn controller(spec: &QuicSpec) -> Result<Arc<dyn ControllerFactory + Send + Sync>, Error> {
    let window = spec.initial_window_bytes;
    let inner: Arc<dyn ControllerFactory + Send + Sync> = match spec.cc.as_str() {
        _ if window < 2 * spec.datagram_bytes => {
            return Err(Error::Unsupported("QUIC's initial congestion window is at least 2 datagrams".into()));
        }
        "cubic" => Arc::new(CubicConfig::default().initial_window(window).clone()),
        "reno" => Arc::new(NewRenoConfig::default().initial_window(window).clone()),
        "bbr" => Arc::new(BbrConfig::default().initial_window(window).clone()),
        other => {
            let why = format!("quinn has no congestion control {other:?}; it has cubic, reno and bbr");
            return Err(Error::Unsupported(why));
        }
    };
    Ok(Arc::new(Factory(inner)))
}

/// Calls `send` with the congestion window lifted.
pub(super) fn exempt_from_window<T>(send: impl FnOnce() -> T) -> T {
    IS_EXEMPT.set(true);
    let sent = send();
    IS_EXEMPT.set(false);
    sent
}

struct Factory(Arc<dyn ControllerFactory + Send + Sync>);

impl ControllerFactory for Factory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(Instrumented { inner: self.0.clone().build(now, mtu), in_flight_bytes: 0 })
    }
}

struct Instrumented {
    inner: Box<dyn Controller>,
    /// quinn tells its own count only after an acknowledgement, so this follows it from there.
    in_flight_bytes: u64,
}

impl Controller for Instrumented {
    fn window(&self) -> u64 {
        let window = if IS_EXEMPT.get() { NO_LIMIT_BYTES } else { self.inner.window() };
        let is_full = self.in_flight_bytes + QuicSpec::DATAGRAM_BYTES >= window;
        CHECKS.set(WindowChecks { count: CHECKS.get().count.saturating_add(1), is_full });
        window
    }

    fn on_sent(&mut self, now: Instant, bytes: u64, last_packet: u64) {
        // quinn sends bare acknowledgements without a look at the window.
        if CHECKS.get().count > 0 {
            self.in_flight_bytes += bytes;
        }
        self.inner.on_sent(now, bytes, last_packet);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, app_limited: bool, rtt: &RttEstimator) {
        // `on_end_acks` follows with the true count, except after a Retry, which leaves nothing in flight.
        self.in_flight_bytes = 0;
        self.inner.on_ack(now, sent, bytes, app_limited, rtt);
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, app_limited: bool, largest_acked: Option<u64>) {
        self.in_flight_bytes = in_flight;
        self.inner.on_end_acks(now, in_flight, app_limited, largest_acked);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, is_persistent: bool, lost_bytes: u64) {
        self.in_flight_bytes = self.in_flight_bytes.saturating_sub(lost_bytes);
        self.inner.on_congestion_event(now, sent, is_persistent, lost_bytes);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.inner.on_mtu_update(mtu);
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self { inner: self.inner.clone_box(), ..*self })
    }

    fn initial_window(&self) -> u64 {
        self.inner.initial_window()
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
