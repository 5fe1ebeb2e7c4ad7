//! One OpenSSL connection as an endpoint.

use std::task::Poll;

use foreign_types::{ForeignType, ForeignTypeRef};
use openssl::ssl::{self, ErrorCode, ShutdownState, Ssl, SslSession, SslStream};
use openssl::x509::X509VerifyResult;

use super::transport::{TransportSlot, with_transport};
use super::{ffi, remote};
use crate::early_data::EarlyDataIo;
use crate::libcrypto::reasons;
use crate::{Endpoint, Error, Negotiated, Ticket, Transport};

/// An OpenSSL client or server.
pub(super) struct Connection {
    stream: SslStream<TransportSlot>,
    /// The session that was offered, or whose ticket was taken.
    used_session: Option<SslSession>,
}

impl Connection {
    pub fn new(ssl: Ssl, offered: Option<SslSession>) -> Result<Self, Error> {
        Ok(Self { stream: SslStream::new(ssl, TransportSlot::default())?, used_session: offered })
    }

    fn call<T>(
        &mut self,
        transport: &mut dyn Transport,
        call: impl FnOnce(&mut SslStream<TransportSlot>) -> Result<T, ssl::Error>,
    ) -> Result<Poll<T>, Error> {
        let error = match with_transport(&mut self.stream, transport, call) {
            Ok(value) => return Ok(Poll::Ready(value)),
            Err(error) if matches!(error.code(), ErrorCode::WANT_READ | ErrorCode::WANT_WRITE) => {
                return Ok(Poll::Pending);
            }
            Err(error) => error,
        };
        if let Some(explained) = error.ssl_error().and_then(|errors| remote::explain(self.stream.ssl(), errors)) {
            return Err(explained);
        }
        let verdict = self.stream.ssl().verify_result();
        if verdict != X509VerifyResult::OK {
            return Err(Error::Certificate(verdict.error_string().into()));
        }
        Err(match error.ssl_error() {
            Some(errors) => Error::Protocol(reasons(errors)),
            None => error.into_io_error().map_or_else(|_| Error::closed(), Error::Io),
        })
    }
}

impl Endpoint for Connection {
    fn handshake(&mut self, transport: &mut dyn Transport) -> Result<Poll<()>, Error> {
        self.call(transport, SslStream::do_handshake)
    }

    fn read(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        self.call(transport, |stream| stream.ssl_read(buffer))
    }

    fn write(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        self.call(transport, |stream| stream.ssl_write(bytes))
    }

    fn close(&mut self, transport: &mut dyn Transport) {
        let _ = self.call(transport, SslStream::shutdown);
    }

    fn negotiated(&self) -> Negotiated<'_> {
        let ssl = self.stream.ssl();
        Negotiated {
            group: ffi::group_name(ssl),
            cipher: ssl.current_cipher().and_then(|cipher| cipher.standard_name()),
            peer_signature: ffi::peer_signature_name(ssl),
            resumed: ssl.session_reused(),
            alpn: ssl.selected_alpn_protocol().and_then(|name| str::from_utf8(name).ok()),
            early: ffi::accepted_early_data(ssl),
        }
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        // Each ticket arrives as a new session object.
        let session = self.stream.ssl().session()?;
        let is_new = self.used_session.as_ref().is_none_or(|used_session| used_session.as_ptr() != session.as_ptr());
        if !is_new || !ffi::has_ticket(session) {
            return None;
        }
        self.used_session = Some(session.to_owned());
        Some(Ticket(Box::new(session.to_owned())))
    }
}

impl EarlyDataIo for Connection {
    fn write_early(&mut self, transport: &mut dyn Transport, bytes: &[u8]) -> Result<Poll<usize>, Error> {
        self.call(transport, |stream| stream.write_early_data(bytes))
    }

    fn read_early(&mut self, transport: &mut dyn Transport, buffer: &mut [u8]) -> Result<Poll<usize>, Error> {
        self.call(transport, |stream| stream.read_early_data(buffer))
    }
}

impl Drop for Connection {
    /// OpenSSL voids the ticket of a connection that ends without a shutdown.
    fn drop(&mut self) {
        self.stream.set_shutdown(ShutdownState::SENT | ShutdownState::RECEIVED);
    }
}
