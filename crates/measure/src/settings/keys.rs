//! Every setting: its name as a flag and as a study key, and its help.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Algorithms,
    Providers,
    Chain,
    OwnChain,
    /// How to open the user's files. It holds for the whole run, and says nothing of what is measured.
    Passphrase,
    Handshake,
    Network,
    /// What a study's own networks may set.
    Path,
    /// A server that pqshake does not start.
    Target,
    /// Axes that only `load` has.
    Served,
    /// Holds for the whole of a `load`.
    Load,
    /// May differ between steps, but not between the cells of one.
    Sampling,
    /// Holds for the whole run, or for a step that is stored apart.
    Run,
    Output,
}

impl Section {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Algorithms | Self::Providers => "Algorithms",
            Self::Chain | Self::OwnChain | Self::Passphrase => "Certificates",
            Self::Handshake => "Handshake and request",
            Self::Network | Self::Path => "Network",
            Self::Target | Self::Served => "Server",
            Self::Load => "Load",
            Self::Sampling | Self::Run => "Sampling",
            Self::Output => "Output",
        }
    }

    /// Whether its keys describe cells.
    pub fn is_axis(self) -> bool {
        !matches!(self, Self::Providers | Self::Passphrase | Self::Load | Self::Sampling | Self::Run | Self::Output)
    }

    pub fn is_only_for_load(self) -> bool {
        matches!(self, Self::Served | Self::Load)
    }
}

/// What follows the flag, with a placeholder for the help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Switch,
    One(&'static str),
    /// Comma-separated values, which multiply with the other lists.
    List(&'static str),
    /// Files that belong together.
    Files,
}

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub section: Section,
    pub takes: Takes,
    pub help: &'static str,
}

const fn key(section: Section, name: &'static str, takes: Takes, help: &'static str) -> Key {
    Key { name, section, takes, help }
}

use Section::*;
use Takes::{Files, List, One, Switch};

#[rustfmt::skip]
pub const KEYS: &[Key] = &[
    key(Algorithms, "kex", List("NAMES"), "Key exchanges [default: $KEM_ALG, or X25519MLKEM768 beside --sig]"),
    key(Algorithms, "sig", List("NAMES"), "Signatures, for every tier of the chain [default: $SIG_ALG, or ECDSA-P256 beside --kex]"),
    key(Algorithms, "level", List("1,3,5"), "Pair only algorithms of the same level, with 2 counted as 1; alone, all standard ones of these levels"),
    key(Algorithms, "impl", List("NAMES"), "portable, optimized, or a provider's name [default: the stack's own code, else the fastest]"),
    key(Algorithms, "stack", List("NAMES"), "TLS libraries: openssl, rustls or wolfssl [default: openssl, and rustls in a run with QUIC]"),
    key(Algorithms, "client-stack", List("NAMES"), "The client's library, if not that of --stack"),
    key(Algorithms, "server-stack", List("NAMES"), "The server's library, if not that of --stack"),
    key(Chain, "intermediates", List("N"), "Certificates sent between the leaf and the root [default: 1]"),
    key(Chain, "root-sig", List("NAMES"), "The root's algorithm, if not that of --sig"),
    key(Chain, "intermediate-sig", List("NAMES"), "The intermediates' algorithm; A/B gives each its own, from the leaf up"),
    key(Chain, "scts", List("N"), "Certificate-transparency stamps in the leaf [default: 0, or as in --like]"),
    key(Chain, "like", Files, "Rebuild this chain's depth, names and extensions with each algorithm; needs no key"),
    key(OwnChain, "cert", Files, "Measure your own chain, as PEM, DER, PKCS#7 or PKCS#12, in any order"),
    key(OwnChain, "key", Files, "Its private key, unless that is in --cert"),
    key(OwnChain, "ca", Files, "Its root, unless that is in --cert"),
    key(Passphrase, "passphrase-file", One("FILE"), "Its first line opens an encrypted key or PKCS#12 bundle [default: $PQSHAKE_PASSPHRASE, or a prompt]"),
    key(Handshake, "handshake", List("KINDS"), "full, resumed, retry (HelloRetryRequest), or early (0-RTT) [default: full]"),
    key(Handshake, "mutual", Switch, "The client presents a chain too; --mutual=false,true measures both"),
    key(Handshake, "client-sig", List("NAMES"), "The algorithm of the client's chain; A/B gives each tier its own, from the leaf up. Implies --mutual"),
    key(Handshake, "offer", List("KINDS"), "single key share, or a browser's X25519MLKEM768 and X25519 [default: single]"),
    key(Handshake, "cipher", List("NAMES"), "aes128, aes256 or chacha20 [default: aes256, and aes128 for a target on QUIC]"),
    key(Handshake, "transport", List("NAMES"), "tcp or quic [default: tcp, and quic for HTTP/3]"),
    key(Handshake, "validation", List("KINDS"), "How a QUIC server validates the client's address: none (a first visit), token, or retry [default: none]"),
    key(Handshake, "http", List("VERSIONS"), "1.1, 2 or 3 [default: 1.1 on TCP, 3 on QUIC]"),
    key(Handshake, "requests", List("N"), "HTTP requests on each connection, one after another; 0 is a handshake alone [default: 1]"),
    key(Handshake, "response", List("SIZES"), "The body of each response, up to 100MiB [default: 0B]"),
    key(Handshake, "upload", List("SIZES"), "The body of each request, up to 100MiB [default: 0B]"),
    key(Network, "network", List("NAMES"), "memory, loopback, or an emulated one from \"pqshake list networks\""),
    key(Path, "rtt", List("TIMES"), "Round-trip time, such as 100ms [default: twice $TC_DELAY]"),
    key(Path, "jitter", List("TIMES"), "The round trip varies by up to this much either way"),
    key(Path, "loss", List("SHARES"), "Packets lost in each direction, such as 1% [default: $TC_LOSS]"),
    key(Path, "loss-down", List("SHARES"), "Loss from the server to the client alone"),
    key(Path, "loss-up", List("SHARES"), "Loss from the client to the server alone"),
    key(Path, "loss-burst", List("PACKETS"), "The mean length of a run of losses [default: independent losses]"),
    key(Path, "bandwidth", List("RATES"), "In each direction, such as 10Mbit, or unlimited"),
    key(Path, "bandwidth-down", List("RATES"), "Bandwidth from the server to the client alone"),
    key(Path, "bandwidth-up", List("RATES"), "Bandwidth from the client to the server alone"),
    key(Path, "queue", List("PACKETS"), "The bottleneck's queue [default: one round trip's worth, at least 100]"),
    key(Path, "mtu", List("BYTES"), "From 576 to 9216 [default: 1500]"),
    key(Path, "initcwnd", List("SEGMENTS"), "The initial window, on both sides; on QUIC in datagrams of 1,200 B [default: 10]"),
    key(Path, "cc", List("NAMES"), "Congestion control, such as cubic, reno or bbr [default: cubic]"),
    key(Target, "target", One("URL"), "Measure this server: HOST:PORT for handshakes alone, or an https:// URL for a GET too"),
    key(Target, "server-name", One("NAME"), "The name to ask the target for, and to check [default: its host]"),
    key(Target, "insecure", Switch, "Check no chain, name or signature of the server"),
    key(Served, "server", List("NAMES"), "Start builtin, nginx or apache for each cell"),
    key(Served, "server-binary", One("FILE"), "Your own build of that server [default: the one on the PATH]"),
    key(Served, "server-config", One("FILE"), "Your own directives: those of nginx's http block, or Apache's"),
    key(Served, "server-openssl", One("DIR"), "Run that server on the libssl and libcrypto in this folder"),
    key(Served, "resumed", List("SHARES"), "The share of connections that resume, such as 60% [default: 0%]"),
    key(Load, "connections", One("N"), "Keep this many connections open [default: enough to fill the server]"),
    key(Load, "rate", One("RATE"), "Start this many connections a second, and count times from the scheduled start"),
    key(Load, "sustainable", Switch, "Lower --rate to 80% of the slowest cell's capacity, if that is less"),
    key(Load, "objective", One("TIME"), "Search for the highest rate with p99 under this, such as 50ms; or p50:10ms, p95:20ms"),
    key(Load, "duration", One("TIME"), "Of the main load on each cell [default: 10s over all cells, at least 3s each]"),
    key(Load, "threads", One("N"), "The client's threads [default: one for each of its cores]"),
    key(Load, "server-cores", One("N"), "The server's cores [default: 1, or those that --server-pid may use]"),
    key(Load, "server-pid", One("PID"), "Watch the CPU and memory of this process and its children"),
    key(Load, "size-for", One("RATE"), "Predict the cores needed for this many handshakes a second [default: 10000]"),
    key(Sampling, "samples", One("N"), "Take this many samples of each cell, in place of --precision"),
    key(Sampling, "precision", One("SHARE"), "Stop when every ratio's interval is within this [default: 1%]"),
    key(Sampling, "window", One("TIME"), "Also give connections per this time, extrapolated from each round"),
    key(Sampling, "windows", One("N"), "Count connections in N whole windows, in place of --samples and --precision"),
    key(Sampling, "baseline", One("KEX+SIG"), "The pair that cells are compared with [default: the first]"),
    key(Sampling, "timeout", One("TIME"), "Limit on a handshake, and on a stall after it [default: 10s, more on slow paths]"),
    key(Providers, "provider", Files, "Load an OpenSSL provider, such as oqsprovider.so, and add its algorithms"),
    key(Run, "budget", One("TIME"), "Limit on the whole run, such as 60s [default: about 2.5s a cell]"),
    key(Run, "repeat", One("N"), "Sample in N fresh processes, and widen intervals by their differences [default: 1]"),
    key(Run, "seed", One("N"), "Fixes the order of cells and the losses of emulated paths [default: random]"),
    key(Run, "sequential", Switch, "Never overlap handshakes on an emulated path"),
    key(Output, "dry-run", Switch, "Show the cells and the expected time, and measure nothing"),
    key(Output, "out", One("DIR"), "Where results go [default: a new folder in pqshake-results]"),
    key(Output, "resume", Switch, "Complete the run in --out"),
    key(Output, "shard", One("I/N"), "Measure the Ith of N even parts of the plan [default: from a Slurm job array]"),
    key(Output, "format", One("FORMAT"), "table, json, csv or markdown [default: table]"),
    key(Output, "details", Switch, "Add tables of both sides' times and of bytes by message"),
];
