//! Shows the ClientHello of a client without connecting.

use std::io::Cursor;

use pqshake_tls::dissect::{ClientHello, RECORD_HEADER_BYTES, client_hello};
use pqshake_tls::{Context, Error};

use crate::quic;

/// The first ClientHello that a client would send: on QUIC if it has settings for that, and otherwise on TCP. It must
/// fit one TLS record.
pub fn first_client_hello(context: &dyn Context, quic: Option<&quic::Settings>) -> Result<ClientHello, Error> {
    let messages = match quic {
        Some(settings) => settings.first_messages()?,
        None => {
            let mut stream = Cursor::new(Vec::new());
            // With nothing to read, the handshake ends in an error.
            let _ = context.endpoint(None)?.handshake(&mut stream);
            stream.into_inner().into_iter().skip(RECORD_HEADER_BYTES).collect()
        }
    };
    client_hello(&messages)
        .ok_or_else(|| Error::Unsupported("this stack makes no ClientHello of these settings".into()))
}
