//! Finds the large parts of a handshake message: key shares, tickets, certificates and signatures.

use tls_codec::{DeserializeBytes, TlsByteVecU8, TlsByteVecU16, TlsByteVecU24};
use tls_parser::{
    TlsExtension, TlsHandshakeType, parse_tls_extensions, parse_tls_handshake_client_hello,
    parse_tls_handshake_server_hello,
};

/// A part of a handshake message whose size is reported separately.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// A key share in a ClientHello or a ServerHello.
    KeyShare {
        /// The code point of its group.
        group: u16,
        /// The length of its public key or ciphertext.
        bytes: u64,
    },
    /// The ticket that a client offers, with its binder.
    Ticket {
        /// The length of the `pre_shared_key` extension's data.
        bytes: u64,
    },
    /// One certificate of a chain.
    Certificate {
        /// The certificate, as DER.
        der: Vec<u8>,
    },
    /// The signature in a CertificateVerify.
    Signature {
        /// The length of the signature.
        bytes: u64,
    },
}

/// Parses a message's body. Whatever cannot be parsed is left out, and so counts among the message's other bytes.
pub(super) fn of(kind: TlsHandshakeType, body: &[u8]) -> Vec<Content> {
    let found = match kind {
        TlsHandshakeType::ClientHello => {
            parse_tls_handshake_client_hello(body).ok().and_then(|(_, hello)| hello_contents(hello.ext?, true))
        }
        TlsHandshakeType::ServerHello => {
            parse_tls_handshake_server_hello(body).ok().and_then(|(_, hello)| hello_contents(hello.ext?, false))
        }
        TlsHandshakeType::Certificate => {
            certificates(body).map(|chain| chain.into_iter().map(|der| Content::Certificate { der }).collect())
        }
        TlsHandshakeType::CertificateVerify => next::<(u16, TlsByteVecU16)>(&mut &body[..])
            .map(|(_, signature)| vec![Content::Signature { bytes: signature.len() as u64 }]),
        _ => None,
    };
    found.unwrap_or_default()
}

fn hello_contents(extensions: &[u8], from_client: bool) -> Option<Vec<Content>> {
    let mut contents = Vec::new();
    for extension in parse_tls_extensions(extensions).ok()?.1 {
        match extension {
            TlsExtension::KeyShare(shares) => {
                // The client's key shares are a list, with a length in front.
                let mut shares = shares.get(if from_client { 2 } else { 0 }..)?;
                while let Some((group, share)) = next::<(u16, TlsByteVecU16)>(&mut shares) {
                    contents.push(Content::KeyShare { group, bytes: share.len() as u64 });
                }
            }
            TlsExtension::PreSharedKey(offer) if from_client => {
                contents.push(Content::Ticket { bytes: offer.len() as u64 })
            }
            _ => {}
        }
    }
    Some(contents)
}

/// The certificates in the body of a Certificate message, as DER.
pub(crate) fn certificates(mut body: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (_context, list) = next::<(TlsByteVecU8, TlsByteVecU24)>(&mut body)?;
    let mut entries = list.as_slice();
    let entries = std::iter::from_fn(|| next::<(TlsByteVecU24, TlsByteVecU16)>(&mut entries));
    Some(entries.map(|(der, _extensions)| der.into_vec()).collect())
}

fn next<T: DeserializeBytes>(bytes: &mut &[u8]) -> Option<T> {
    let (value, rest) = T::tls_deserialize_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}
