//! Words for the axes of cells, apart from their two algorithms.

use std::collections::HashMap;

use pqshake_analysis::summary::Axes;
use pqshake_catalogue::{Cipher, StandardisationStatus};
use pqshake_results::units::{bit_rate, count, plural, size};
use pqshake_results::{
    Cell, ChainOrigin, ChainSpec, Handshake, Http, Network, Offer, PathSpec, QuicSpec, Server, Validation,
};

use crate::Column;

/// One axis of one cell.
#[derive(Clone, PartialEq)]
struct Facet {
    words: String,
    /// It is the default, and goes unsaid unless it tells cells apart.
    usual: bool,
}

fn facet(usual: bool, words: impl Into<String>) -> Facet {
    Facet { words: words.into(), usual }
}

/// The facets of a path follow the network's name.
const PATH_FACETS: usize = 8;

/// What a set of cells has in common, and what tells each from the others.
pub(crate) struct Conditions {
    pub common: String,
    pub own: Vec<String>,
}

impl Conditions {
    pub fn of(cells: &[&Cell]) -> Self {
        let all: Vec<_> = cells.iter().map(|cell| facets(cell)).collect();
        let first = all.first().cloned().unwrap_or_default();
        let (common, mut differing): (Vec<_>, Vec<_>) =
            (0..first.len()).partition(|&axis| all.iter().all(|facets| facets[axis] == first[axis]));
        // A network's name says enough, unless its values are swept too.
        differing.retain(|&axis| {
            let mut by_name = HashMap::new();
            !(1..=PATH_FACETS).contains(&axis)
                || all.iter().any(|facets| *by_name.entry(&facets[0].words).or_insert(&facets[axis]) != &facets[axis])
        });
        let join = |facets: Vec<&Facet>| {
            let words = facets.iter().map(|facet| facet.words.as_str());
            words.filter(|words| !words.is_empty()).collect::<Vec<_>>().join(", ")
        };
        Self {
            common: join(common.iter().map(|&axis| &first[axis]).filter(|facet| !facet.usual).collect()),
            own: all.iter().map(|facets| join(differing.iter().map(|&axis| &facets[axis]).collect())).collect(),
        }
    }

    /// The columns that name these cells in a table.
    pub fn labels(&self, cells: &[&Cell]) -> Vec<Column> {
        vec![
            Column::label("key exchange", cells, |cell| kex(cell)),
            Column::label("signature", cells, |cell| cell.sig.clone()),
            Column::label("with", &self.own, String::clone),
        ]
    }

    /// The name of the `index`th of these cells in a sentence.
    pub fn name(&self, index: usize, cell: &Cell) -> String {
        match self.own[index].as_str() {
            "" => pair(cell),
            own => format!("{} ({own})", pair(cell)),
        }
    }
}

pub(crate) fn pair(cell: &Cell) -> String {
    format!("{} + {}", kex(cell), cell.sig).trim_end_matches(" + ").into()
}

/// Its network's name, or the values of one that has none.
pub(crate) fn path(cell: &Cell) -> String {
    let values = path_facets(&cell.network).into_iter().filter(|facet| !facet.usual).map(|facet| facet.words);
    match cell.network.name() {
        "custom" => format!("a path with {}", Vec::from_iter(values).join(", ")),
        "real" => "the real path".into(),
        name => name.into(),
    }
}

/// A broken algorithm says so wherever it is named.
pub(crate) fn marked(name: &str, standing: Option<StandardisationStatus>) -> String {
    format!("{name}{}", if standing == Some(StandardisationStatus::Broken) { " (broken)" } else { "" })
}

/// No broken algorithm is a signature.
pub(crate) fn kex(cell: &Cell) -> String {
    marked(&cell.kex, Some(cell.standing))
}

fn facets(cell: &Cell) -> Vec<Facet> {
    let mut all = vec![facet(
        cell.network == Network::Real,
        if cell.network == Network::Real { "" } else { cell.network.name() },
    )];
    all.extend(path_facets(&cell.network));
    let stack = match &cell.server {
        None => Axes::of(cell).stack,
        Some(Server::Builtin) => format!("builtin on {}", cell.stacks.server),
        Some(Server::Target(target)) if cell.requests > 0 => target.authority(&target.host) + &target.path,
        Some(server) => server.to_string(),
    };
    let resumed = cell.resumed_percent.filter(|&share| share > 0.0).map(|share| format!("{share}% resumed"));
    let (mutual, browser) = (cell.client_chain.is_some(), cell.offer == Offer::Browser);
    all.extend([
        facet(stack == "openssl", stack),
        facet(cell.http == Http::One, protocol(cell)),
        facet(
            cell.implementation.is_none(),
            cell.implementation.as_ref().map_or("default code".into(), |name| format!("{name} code")),
        ),
        facet(cell.handshake == Handshake::Full && resumed.is_none(), resumed.unwrap_or(cell.handshake.name().into())),
        facet(!cell.insecure, if cell.insecure { "insecure" } else { "verified" }),
        facet(!mutual, authentication(cell)),
        facet(!browser, if browser { "browser's offer" } else { "one share" }),
        facet(cell.cipher == Cipher::default(), cell.cipher.spellings()[2]),
        facet(
            cell.requests == 1,
            if cell.requests == 0 { "no request".into() } else { plural(cell.requests.into(), "request") },
        ),
        facet(cell.response_bytes == 0, format!("{} response", size(cell.response_bytes))),
        facet(cell.upload_bytes == 0, format!("{} upload", size(cell.upload_bytes))),
    ]);
    all.extend(chain_facets(&cell.chain));
    all
}

/// The transport and the version of HTTP, of which each implies the other.
pub(crate) fn protocol(cell: &Cell) -> String {
    match (cell.http, cell.validation) {
        (Http::One, _) => "TCP".into(),
        (Http::Two, _) => "HTTP/2".into(),
        (Http::Three, Validation::None) => "QUIC".into(),
        (Http::Three, Validation::Token) => "QUIC with a token".into(),
        (Http::Three, Validation::Retry) => "QUIC with Retry".into(),
    }
}

/// A sentence, if any of these cells runs on QUIC.
pub(crate) fn quic_settings<'a>(cells: impl Iterator<Item = &'a Axes>) -> Option<String> {
    let mut specs = cells.filter_map(|axes| axes.quic.as_ref());
    let first = specs.next()?;
    let others =
        if specs.any(|other| other != first) { "; --initcwnd and --cc change that for some cells" } else { "" };
    Some(format!("{}{others}.", quic(first)))
}

/// A clause.
pub(crate) fn quic(spec: &QuicSpec) -> String {
    let (window, datagram) = (count(spec.initial_window_bytes), count(spec.datagram_bytes));
    format!(
        "QUIC has its own congestion control: {}, with an initial window of {window} B, datagrams of {datagram} B, and \
         pacing that first assumes an RTT of {} ms",
        spec.cc, spec.initial_rtt_ms
    )
}

fn authentication(cell: &Cell) -> String {
    let Some(client) = &cell.client_chain else { return "server-only".into() };
    let mut tiers = client.tiers.clone();
    while tiers.len() > 1 && tiers[tiers.len() - 2] == tiers[tiers.len() - 1] {
        tiers.pop();
    }
    if *client == cell.chain { "mutual".into() } else { format!("mutual, client's {}", tiers.join("/")) }
}

fn path_facets(network: &Network) -> [Facet; PATH_FACETS] {
    let Some(path) = network.path() else {
        return std::array::from_fn(|_| facet(true, ""));
    };
    let usual = PathSpec::default();
    let burst = path.loss_burst_packets.map(|burst| format!(" in runs of {burst}")).unwrap_or_default();
    let loss = each_way([path.loss_down_percent, path.loss_up_percent].map(|loss| format!("{loss}%")));
    let rates = [path.down_bit_per_s, path.up_bit_per_s];
    let queue = path.queue_packets.map_or("default queue".into(), |packets| format!("queue of {packets}"));
    [
        facet(false, format!("{} ms RTT", path.rtt_ms)),
        facet(path.jitter_ms == 0.0, format!("{} ms jitter", path.jitter_ms)),
        facet(!path.is_lossy(), format!("{loss} loss{burst}")),
        facet(rates == [None; 2], each_way(rates.map(|rate| rate.map_or("unlimited".into(), bit_rate)))),
        facet(path.queue_packets.is_none(), queue),
        facet(path.mtu_bytes == usual.mtu_bytes, format!("MTU {}", path.mtu_bytes)),
        facet(path.initcwnd_segments == usual.initcwnd_segments, format!("initcwnd {}", path.initcwnd_segments)),
        facet(path.cc == usual.cc, &path.cc),
    ]
}

fn each_way([down, up]: [String; 2]) -> String {
    if down == up { down } else { format!("{down} down and {up} up") }
}

fn chain_facets(chain: &ChainSpec) -> [Facet; 4] {
    let name = |files: &[std::path::PathBuf]| {
        files.first().and_then(|file| file.file_name()).unwrap_or_default().to_string_lossy().into_owned()
    };
    let origin = match &chain.origin {
        ChainOrigin::Generated => facet(true, "generated chain"),
        ChainOrigin::Presented => return std::array::from_fn(|_| facet(true, "")),
        ChainOrigin::Like { files, .. } => facet(false, format!("chain like {}", name(files))),
        ChainOrigin::Own { cert, .. } => facet(false, format!("chain in {}", name(cert))),
    };
    let issuers = chain.tiers.get(1..).unwrap_or_default();
    let mixed = issuers.iter().any(|issuer| *issuer != chain.tiers[0]);
    [
        origin,
        facet(chain.intermediates == 1, plural(chain.intermediates as u64, "intermediate")),
        facet(chain.scts == 0, plural(chain.scts as u64, "stamp")),
        facet(!mixed, if mixed { format!("under {}", issuers.join("/")) } else { String::new() }),
    ]
}
