//! Decides whether a site can deploy an option today.

use pqshake_catalogue::{Catalogue, ClientProfile, Hello};
use pqshake_results::{Cell, Transport};

use super::option::SiteOption;
use crate::advice::Verdict;

/// An extra round trip counts against an option from this percentage of the visitors, which reaches p95.
const MIN_PAYING_PERCENT: f64 = 5.0;

impl SiteOption {
    /// Whether so many visitors pay an extra round trip that it shows at p95.
    pub fn costs_a_round_trip(&self) -> bool {
        self.extra_round_trip_percent.is_some_and(|percent| percent >= MIN_PAYING_PERCENT)
    }

    /// The browsers that do not complete its handshake today.
    pub fn refused_by(&self) -> Vec<&'static str> {
        hellos(&self.cell).map(name).filter(|name| !self.accepted_by.contains(name)).collect()
    }
}

fn hellos(cell: &Cell) -> impl Iterator<Item = &'static Hello> {
    ClientProfile::BROWSERS.map(|profile| profile.hello(cell.transport == Transport::Quic)).into_iter()
}

/// The name of a client without its version.
fn name(hello: &Hello) -> &'static str {
    hello.client.split(' ').next().unwrap_or_default()
}

/// The browsers that offer the cell's key exchange and every signature of its chain. None can be relied on to hold a
/// site's intermediates.
pub(super) fn accepting_browsers(cell: &Cell, algorithms: &Catalogue) -> Vec<&'static str> {
    let accepts = |hello: &&Hello| {
        let offers = |name| algorithms.sig(name).is_ok_and(|sig| hello.offers_scheme(sig.about.code_point));
        let is_its_group = |&name: &&str| algorithms.kex(name).is_ok_and(|kex| kex.about.name == cell.kex);
        hello.groups.iter().any(is_its_group)
            && cell.chain.algorithms().all(offers)
            && !cell.chain.suppress_intermediates
    };
    hellos(cell).filter(accepts).map(name).collect()
}

/// An option passes if its key exchange is quantum-safe, both browsers accept it, and it costs no extra round trip.
pub(super) fn of(option: &SiteOption, why_unmeasured: Option<&str>) -> (Verdict, Vec<String>) {
    let mut against = Vec::new();
    if !option.quantum_safe_kex {
        against.push(format!("its key exchange, {}, is not quantum-safe", option.kex));
    }
    against.extend(option.refused_by().iter().map(|browser| format!("{browser} does not accept it")));
    if let Some(percent) = option.extra_round_trip_percent.filter(|_| option.costs_a_round_trip()) {
        against.push(format!("{percent:.0}% of handshakes take an extra round trip"));
    }
    match option.extra_round_trip_percent {
        _ if !against.is_empty() => (Verdict::Fail, against),
        None => (
            Verdict::Unknown,
            vec![format!("it was not measured: {}", why_unmeasured.unwrap_or("no handshake completed"))],
        ),
        Some(_) => (
            Verdict::Pass,
            vec!["it has a quantum-safe key exchange that browsers accept, and takes no extra round trip".into()],
        ),
    }
}
