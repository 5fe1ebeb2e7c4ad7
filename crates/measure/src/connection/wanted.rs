//! Checks that a completed handshake is the one that its cell asked for.

use pqshake_catalogue::Cipher;
use pqshake_results::{Cell, Handshake, Http, Side, Sides, Validation};
use pqshake_tls::Error;

use crate::channel::Seen;

/// Algorithms appear by their TLS names.
#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub group: String,
    pub cipher: Cipher,
    /// The schemes with which each side may sign in a full handshake: none if it has no chain, or if it is a
    /// target that may have any.
    pub signatures: Sides<Vec<String>>,
    pub resumed: bool,
    pub retried: bool,
    /// Whether a handshake that resumes carries 0-RTT.
    pub early: bool,
    pub http: Http,
    pub validation: Validation,
}

impl Wanted {
    /// The error names what was asked for and what happened. Only the client looks for a retry.
    pub fn check(&self, side: Side, seen: &Seen) -> Result<(), String> {
        self.check_as(side, seen, self.resumed)?;
        same("address validation", Some(self.validation.name()), Some(seen.validation.name()))
    }

    /// Under load, only some connections of a cell may resume, and the first have no token.
    pub fn check_visit(&self, seen: &Seen, resumes: bool) -> Result<(), String> {
        self.check_as(Side::Client, seen, resumes)?;
        match (self.validation, seen.validation == Validation::Retry) {
            (Validation::Retry, false) => {
                Err("the server sent no Retry; turn that on there, or leave out --validation".into())
            }
            (Validation::None, true) => {
                Err("the server sent a Retry, which costs a round trip; measure that with --validation retry".into())
            }
            (Validation::Token, true) if seen.offered_a_token => {
                Err("the server answered its own token with a Retry".into())
            }
            _ => Ok(()),
        }
    }

    pub fn check_possible(&self, cell: &Cell) -> Result<(), Error> {
        let why = match (cell.handshake, self.retried) {
            (Handshake::Retry, false) => format!("holds a share for {}, so no server retries", cell.kex),
            (Handshake::Early, true) => format!("has no share for {}, and the retry rules out 0-RTT", cell.kex),
            _ => return Ok(()),
        };
        Err(Error::Unsupported(format!("a browser's offer {why}")))
    }

    fn check_as(&self, side: Side, seen: &Seen, resumed: bool) -> Result<(), String> {
        let got = &seen.negotiated;
        same("group", Some(&self.group), got.group)?;
        same("cipher suite", Some(self.cipher.name()), got.cipher).map_err(|why| format!("{why}; change --cipher"))?;
        let kind = |resumed| Some(if resumed { "resumed" } else { "full" });
        same("handshake", kind(resumed), kind(got.resumed))?;
        if !resumed && !self.signatures.server.is_empty() {
            let allowed = || self.signatures[side.peer()].iter().map(String::as_str);
            let wanted = allowed().find(|&scheme| Some(scheme) == got.peer_signature).or(allowed().next());
            same("signature scheme", wanted, got.peer_signature)?;
        }
        if resumed && self.early && !got.early {
            return Err(
                "the server resumed but rejected 0-RTT; turn on its early data, or use --handshake resumed".into()
            );
        }
        if got.alpn.unwrap_or(Http::One.alpn()) != self.http.alpn() {
            let (name, alpn) = (self.http.name(), self.http.alpn());
            return Err(format!("the server does not offer {name} (ALPN {alpn}); turn it on there, or change --http"));
        }
        let retry = |retried: bool| retried.then_some("HelloRetryRequest");
        if side == Side::Client { same("retry", retry(self.retried), retry(seen.retried)) } else { Ok(()) }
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
