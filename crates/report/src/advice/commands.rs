//! The commands that measure what is not known of a configuration.

use pqshake_results::{Cell, ChainOrigin, Network, PathSpec, Server, Transport};

use super::configuration::Configuration;

impl Configuration<'_> {
    /// A command that measures it, with `more` flags. Only `load` starts a server, and a target has its own network.
    pub fn command(&self, command: &str, more: &str) -> Option<String> {
        let mut words = vec!["pqshake".to_owned(), command.into()];
        let mut add = |flag: &str, values: &[&str]| match values {
            ["true"] => words.push(format!("--{flag}")),
            _ => words.extend([format!("--{flag}"), values.join(",")]),
        };
        self.kex.inspect(|kex| add("kex", &[kex]));
        let path = |files: &[std::path::PathBuf]| {
            files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(",")
        };
        match self.cell.and_then(|cell| Some((cell.server.as_ref()?, cell.insecure))) {
            Some((Server::Target(target), insecure)) if command == "run" && !more.contains("--network") => {
                add("target", &[&target.authority(&target.host)]);
                (target.name != target.host).then(|| add("server-name", &[&target.name]));
                (!target.ca.is_empty()).then(|| add("ca", &[&path(&target.ca)]));
                insecure.then(|| add("insecure", &["true"]));
            }
            Some(_) => return None,
            None => {}
        }
        match self.cell.map(|cell| &cell.chain.origin) {
            Some(ChainOrigin::Own { cert, key, ca, .. }) => {
                [("cert", cert), ("key", key), ("ca", ca)]
                    .iter()
                    .filter(|own| !own.1.is_empty())
                    .for_each(|own| add(own.0, &[&path(own.1)]));
            }
            _ => self.sigs.first().into_iter().for_each(|sig| add("sig", &[sig])),
        }
        if let Some(cell @ Cell { chain, .. }) = self.cell {
            match &chain.origin {
                ChainOrigin::Like { files, .. } => add("like", &[&path(files)]),
                ChainOrigin::Generated if chain.intermediates != 1 => {
                    add("intermediates", &[&chain.intermediates.to_string()])
                }
                _ => {}
            }
            if let (ChainOrigin::Generated | ChainOrigin::Like { .. }, [leaf, between @ .., root]) =
                (&chain.origin, &chain.tiers[..])
            {
                between.iter().any(|tier| tier != leaf).then(|| add("intermediate-sig", &[&between.join("/")]));
                (root != leaf).then(|| add("root-sig", &[root]));
                (chain.scts > 0).then(|| add("scts", &[&chain.scts.to_string()]));
            }
            match &cell.client_chain {
                Some(client) if client.tiers == chain.tiers => add("mutual", &["true"]),
                Some(client) => add("client-sig", &[&client.tiers.join("/")]),
                None => {}
            }
            (cell.cipher != Default::default()).then(|| add("cipher", &[cell.cipher.spellings()[2]]));
            (cell.transport == Transport::Quic && command == "run").then(|| add("transport", &["quic"]));
            cell.implementation.as_ref().inspect(|name| add("impl", &[name]));
            match [&*cell.stacks.client, &*cell.stacks.server] {
                ["openssl", "openssl"] | [_, Cell::EXTERNAL] => {}
                [client, server] if client == server => add("stack", &[server]),
                [client, server] => [("client-stack", client), ("server-stack", server)]
                    .into_iter()
                    .for_each(|own| add(own.0, &[own.1])),
            }
        }
        Some(quoted(words.iter().map(String::as_str).chain(more.split_whitespace())))
    }
}

/// The flags that give a cell its network again.
pub(super) fn network_flags(network: &Network) -> String {
    let (path, usual) = match (network.name(), network.path()) {
        ("custom", Some(path)) => (path, PathSpec::default()),
        ("real", _) => return String::new(),
        (name, _) => return format!("--network {name}"),
    };
    let flags = |path: &PathSpec| {
        let rate = |rate: Option<u64>| rate.map_or("unlimited".into(), |rate| format!("{rate}bit"));
        [
            format!("--rtt {}ms", path.rtt_ms),
            format!("--jitter {}ms", path.jitter_ms),
            format!("--loss-down {}%", path.loss_down_percent),
            format!("--loss-up {}%", path.loss_up_percent),
            format!("--loss-burst {}", path.loss_burst_packets.unwrap_or_default()),
            format!("--bandwidth-down {}", rate(path.down_bit_per_s)),
            format!("--bandwidth-up {}", rate(path.up_bit_per_s)),
            format!("--queue {}", path.queue_packets.unwrap_or_default()),
            format!("--mtu {}", path.mtu_bytes),
            format!("--initcwnd {}", path.initcwnd_segments),
            format!("--cc {}", path.cc),
        ]
    };
    let unusual = flags(path).into_iter().zip(flags(&usual)).filter(|(own, usual)| own != usual);
    unusual.map(|(own, _)| own).collect::<Vec<_>>().join(" ")
}

pub(super) fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).expect("NUL is allowed")
}
