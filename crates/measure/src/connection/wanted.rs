//! Checks that a completed handshake is the one that its cell asked for.

use pqshake_catalogue::Cipher;
use pqshake_results::{Cell, Handshake, Side, Sides};
use pqshake_tls::{Error, Negotiated};

/// Algorithms appear by their TLS names.
#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub group: String,
    pub cipher: Cipher,
    /// The scheme with which each side signs in a full handshake, if it has a chain. A target may have any.
    pub signatures: Sides<Option<String>>,
    pub resumed: bool,
    pub retried: bool,
}

impl Wanted {
    /// The error names what was asked for and what happened. Only the client looks for a retry.
    pub fn check(&self, side: Side, got: &Negotiated, retried: bool) -> Result<(), String> {
        self.check_as(side, got, self.resumed, retried)
    }

    /// Under load, only some connections of a cell may resume.
    pub fn check_visit(&self, got: &Negotiated, resumes: bool, retried: bool) -> Result<(), String> {
        self.check_as(Side::Client, got, resumes, retried)
    }

    pub fn check_possible(&self, cell: &Cell) -> Result<(), Error> {
        match cell.handshake == Handshake::Retry && !self.retried {
            true => Err(Error::Unsupported(format!(
                "a browser's offer holds a share for {}, so no server retries",
                cell.kex
            ))),
            false => Ok(()),
        }
    }

    fn check_as(&self, side: Side, got: &Negotiated, resumed: bool, retried: bool) -> Result<(), String> {
        same("group", Some(&self.group), got.group)?;
        same("cipher suite", Some(self.cipher.name()), got.cipher)?;
        let kind = |resumed| Some(if resumed { "resumed" } else { "full" });
        same("handshake", kind(resumed), kind(got.resumed))?;
        if !resumed && self.signatures.server.is_some() {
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
