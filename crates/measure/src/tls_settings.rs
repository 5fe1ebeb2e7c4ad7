//! Turns a cell into settings for TLS and QUIC, and what a stack says about them into results.

use std::sync::Arc;

use pqshake_catalogue::{AlgorithmInfo, Catalogue, Kex};
use pqshake_crypto::ImplementationInfo;
use pqshake_net::{Expected, quic};
use pqshake_results::{Cell, EndStatus, Handshake, Implementation, Offer, Side, Sides};
use pqshake_tls::{Context, Error};

/// The groups that browsers list in their ClientHello.
const BROWSER_GROUPS: [&str; 4] = ["X25519MLKEM768", "X25519", "P-256", "P-384"];

/// The supported_groups and key_share extensions of a ClientHello.
pub(crate) struct GroupOffer<'a> {
    pub groups: Vec<&'a Kex>,
    /// The client sends a key share for this many of the first groups.
    pub key_shares: usize,
}

impl<'a> GroupOffer<'a> {
    /// What browsers offer: four groups, with key shares for the first two.
    pub fn of_browsers(algorithms: &'a Catalogue) -> Self {
        let groups = BROWSER_GROUPS.map(|name| algorithms.kex(name).expect("it is a standard group"));
        Self { groups: groups.into(), key_shares: 2 }
    }

    /// What the client of a cell offers. That always includes the cell's group, `kex`.
    pub fn of(cell: &Cell, kex: &'a Kex, algorithms: &'a Catalogue) -> Self {
        let mut offer = match (cell.offer, cell.handshake) {
            (Offer::Browser, _) => Self::of_browsers(algorithms),
            // A target may accept any other key share, so only an offer with none is sure to get a HelloRetryRequest.
            (Offer::Single, Handshake::Retry) if cell.target().is_some() => Self { groups: Vec::new(), key_shares: 0 },
            (Offer::Single, Handshake::Retry) => {
                let other = algorithms.kex(if cell.kex == "X25519" { "P-256" } else { "X25519" });
                Self { groups: vec![other.expect("it is a standard group")], key_shares: 1 }
            }
            (Offer::Single, _) => Self { groups: Vec::new(), key_shares: 1 },
        };
        if !offer.groups.iter().any(|group| group.about.name == cell.kex) {
            offer.groups.push(kex);
        }
        offer
    }

    /// Whether a server that picks `kex` has to send a HelloRetryRequest.
    pub fn lacks_key_share_for(&self, kex: &Kex) -> bool {
        !self.groups[..self.key_shares].iter().any(|group| group.about.name == kex.about.name)
    }
}

/// What each handshake of a cell must negotiate. The error is for a kind of handshake that the offer rules out.
pub(crate) fn expected_handshake(
    cell: &Cell,
    kex: &Kex,
    offer: &GroupOffer,
    signatures: Sides<Vec<String>>,
) -> Result<Expected, Error> {
    let retried = offer.lacks_key_share_for(kex);
    let impossible = |why| Err(Error::Unsupported(format!("a browser's offer {why}")));
    match (cell.handshake, retried) {
        (Handshake::Retry, false) => {
            impossible(format!("holds a key share for {}, so no server sends a HelloRetryRequest", cell.kex))
        }
        (Handshake::Early, true) => {
            impossible(format!("has no key share for {}, and the HelloRetryRequest rules out 0-RTT", cell.kex))
        }
        _ => Ok(Expected {
            group: kex.about.tls_name.clone(),
            cipher: cell.cipher,
            signatures,
            resumed: cell.handshake.resumes(),
            retried,
            early: cell.handshake == Handshake::Early,
            http: cell.http,
            validation: cell.validation,
        }),
    }
}

/// One side's QUIC settings for a cell; `None` for a cell on TCP.
pub(crate) fn quic_settings(
    context: &dyn Context,
    side: Side,
    cell: &Cell,
) -> Result<Option<Arc<quic::Settings>>, Error> {
    let Some(spec) = cell.quic() else { return Ok(None) };
    let min_mtu = spec.datagram_bytes + quic::HEADER_BYTES;
    if cell.network.path().is_some_and(|path| u64::from(path.mtu_bytes) < min_mtu) {
        return Err(Error::Unsupported(format!("QUIC needs an MTU of at least {min_mtu}")));
    }
    quic::Settings::new(context, side, &spec, cell.validation).map(Some)
}

/// The assumption that results state for a cell on QUIC.
pub(crate) fn quic_assumption(cell: &Cell) -> Option<String> {
    cell.quic().map(|_| quic::changed_defaults())
}

/// The status of a cell whose settings a stack has refused.
pub(crate) fn refusal(error: Error) -> EndStatus {
    match error {
        Error::Unsupported(reason) => EndStatus::unsupported(reason),
        other => EndStatus::unsupported(format!("the stack refused these settings: {other}")),
    }
}

/// The record of which code ran an algorithm.
pub(crate) fn implementation(about: &AlgorithmInfo, code: ImplementationInfo) -> Implementation {
    Implementation {
        algorithm: about.name.clone(),
        revision: about.revision.clone(),
        kind: about.kind,
        standardisation: about.status,
        implementation: code.name,
        optimized: code.optimized,
        slow_code: code.slow_reason,
        is_external: code.is_external,
    }
}
