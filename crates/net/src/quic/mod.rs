//! QUIC with HTTP/3, on quinn's state machine.

mod blocked;
mod channel;
mod congestion;
mod connection;
mod exemptions;
mod packet_log;
mod settings;
mod tokens;

pub use blocked::{Unvalidated, send_block};
pub(crate) use channel::Quic;
pub use congestion::WindowChecks;
pub(crate) use connection::{Answer, answer};
pub use settings::{HEADER_BYTES, PEER, Settings, changed_defaults, endpoint_config, transport_config};
