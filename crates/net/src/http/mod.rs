//! HTTP/1.1, HTTP/2 and HTTP/3, with bodies that are filler. The requests of a connection follow one another, unless
//! a queue gives them.

mod exchanges;
mod http1;
mod http1_client;
mod http1_response;
mod http1_server;
mod http2;
pub(crate) mod http3;
mod messages;
mod queue;
mod quic_streams;
mod session;
mod tasks;

pub(crate) use http1_client::Http1Client;
pub(crate) use http1_server::Http1Server;
pub(crate) use http2::Http2;
pub use messages::{CONNECTION_WINDOW_BYTES, Method, Pages, RECORD_BYTES, Requests, STREAM_WINDOW_BYTES, authority};
pub use queue::{Arrival, QueuedRequest, RequestQueue};
pub(crate) use quic_streams::Streams;
pub use session::ResponseTimes;
pub(crate) use session::{Session, Step, TlsIo};
pub(crate) use tasks::Tasks;
