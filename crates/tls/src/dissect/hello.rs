//! Lists the extensions of a ClientHello.

use pqshake_catalogue::Ech;
use tls_parser::parse_tls_handshake_client_hello;

use super::contents::extensions;
use super::{MESSAGE_HEADER_BYTES, whole_message};

/// The outline of a ClientHello.
#[derive(Clone, Debug)]
pub struct ClientHello {
    /// The length of the message, including its own header.
    pub bytes: u64,
    /// The number of each extension, with the length of its data.
    pub extensions: Vec<(u16, u64)>,
}

impl ClientHello {
    /// The length of the data of its ECH extension, if it has one.
    pub fn ech_bytes(&self) -> Option<u64> {
        self.extensions.iter().find(|(number, _)| *number == Ech::EXTENSION).map(|&(_, bytes)| bytes)
    }
}

/// Parses the ClientHello at the start of a client's messages, which have no record around them.
pub fn client_hello(messages: &[u8]) -> Option<ClientHello> {
    let message = &messages[..whole_message(messages)?];
    let (_, hello) = parse_tls_handshake_client_hello(&message[MESSAGE_HEADER_BYTES..]).ok()?;
    let extensions = extensions(hello.ext?).map(|(number, data)| (number, data.len() as u64)).collect();
    Some(ClientHello { bytes: message.len() as u64, extensions })
}
