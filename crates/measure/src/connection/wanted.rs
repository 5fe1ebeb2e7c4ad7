//! Checks that a completed handshake is the one that its cell asked for.

use pqshake_catalogue::Cipher;
use pqshake_results::{Side, Sides};
use pqshake_tls::Negotiated;

/// Algorithms appear by their TLS names.
#[derive(Clone, Debug)]
pub(super) struct Wanted {
    pub group: String,
    pub cipher: Cipher,
    /// The scheme with which each side signs in a full handshake, if it has a chain.
    pub signatures: Sides<Option<String>>,
    pub resumed: bool,
    pub retried: bool,
}

impl Wanted {
    /// The error names what was asked for and what happened. Only the client looks for a retry.
    pub fn check(&self, side: Side, got: &Negotiated, retried: bool) -> Result<(), String> {
        same("group", Some(&self.group), got.group)?;
        same("cipher suite", Some(self.cipher.name()), got.cipher)?;
        let kind = |resumed| Some(if resumed { "resumed" } else { "full" });
        same("handshake", kind(self.resumed), kind(got.resumed))?;
        if !self.resumed {
            same("signature scheme", self.signatures[side.peer()].as_deref(), got.peer_signature)?;
        }
        let retry = |retried: bool| retried.then_some("HelloRetryRequest");
        if side == Side::Client { same("retry", retry(self.retried), retry(retried)) } else { Ok(()) }
    }
}

fn same(what: &str, wanted: Option<&str>, got: Option<&str>) -> Result<(), String> {
    let (wanted, got) = (wanted.unwrap_or("none"), got.unwrap_or("none"));
    if wanted.eq_ignore_ascii_case(got) {
        Ok(())
    } else {
        Err(format!("the {what} was {got}, and {wanted} was asked for"))
    }
}
