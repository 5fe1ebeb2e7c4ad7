//! The one declaration of each axis. A new axis is a field in `cell.rs` or `chain.rs`, and an entry at the end of the table here.

use base64::prelude::{BASE64_STANDARD, Engine};
use pqshake_catalogue::{CertFormat, Cipher, Compression, Ech, StandardisationStatus};
use schemars::JsonSchema;
use serde::Serialize;

use super::fields::{ChainAxes, NetworkAxes};
use super::key::Command::{CertsNew, Explain, Load, Memory, Primitives, Probe, Serve, Timing};
use super::key::Takes::{Files, List, One, Switch};
use super::key::{Key, Label, Section};
use super::server_builds;
use super::wording::{self, of_chain, of_mtc, of_path, of_x509};
use crate::quantities::{bit_rate, milliseconds, one_of, packets, padding, percent, size, switch, whole};
use crate::units::{self, plural};
use crate::{
    Cell, ChainOrigin, ChainSpec, Handshake, Http, LibsslBuild, MtcSpec, Offer, PathSpec, ProxyProtocol, QuicSpec,
    StartTls, Transport, Validation,
};

/// The most certificates that a chain may have between its leaf and its root.
pub const MAX_INTERMEDIATES: usize = 64;

const MAX_SCTS: usize = 16;
const MAX_COSIGNERS: usize = 16;
/// The index of an entry has 48 bits, and the log has up to three times this many entries.
const MAX_LOG_SIZE: u64 = 1 << 46;

/// Makes [`Axes`] and [`AXIS_KEYS`] of entries of the form `json_field: Type = |cell| value, key, key;`.
macro_rules! declare_axes {
    ($($(#[$attribute:meta])* $field:ident: $type:ty = $value:expr $(, $key:expr)*;)*) => {
        /// The axes of a cell, as every result carries them in JSON and CSV.
        #[derive(Clone, Debug, Serialize, JsonSchema)]
        pub struct Axes {
            $($(#[$attribute])* pub $field: $type,)*
        }

        impl Axes {
            const FIELDS: &[&str] = &[$(stringify!($field)),*];

            /// Reads every axis of a cell.
            pub fn of(cell: &Cell) -> Self {
                Self { $($field: ($value as fn(&Cell) -> $type)(cell),)* }
            }
        }

        /// The key of every axis, in the order of declaration.
        pub static AXIS_KEYS: &[Key] = &[$($($key,)*)*];
    };
}

// The order of the entries is that of the JSON. Within a section, it is also that of the help and of the labels, and
// the values of a later key vary faster in a plan.
declare_axes! {
    /// The step of the study that lists the cell.
    step: Option<String> = |cell| cell.step.clone();

    /// The key exchange.
    kex: String = |cell| cell.kex.clone(),
    Key::new(Section::Algorithms, "kex", List("NAMES"),
        "Key exchanges (TLS groups) [default: $KEM_ALG, or X25519MLKEM768 with --sig]")
        .also_in(&[Primitives, Timing]);

    /// The signature algorithm of the server's leaf; `None` if a target never presented one.
    sig: Option<String> = |cell| Some(cell.sig.clone()).filter(|sig| !sig.is_empty()),
    Key::new(Section::Algorithms, "sig", List("NAMES"),
        "Signature algorithms, for the leaf, intermediates and root [default: $SIG_ALG, or ECDSA-P256 with --kex]")
        .also_in(&[Primitives, Timing, CertsNew])
        .refused_with_own_chain(),
    Key::new(Section::Algorithms, "level", List("1,3,5"),
        "Pair only algorithms of the same NIST security level, where 2 counts as 1. Without --kex and --sig, \
         take all standard algorithms of these levels")
        .also_in(&[Primitives, Timing])
        .not_in(&[Explain, Serve])
        .refused_with_target();

    /// The worst standardisation status among the cell's algorithms.
    #[schemars(with = "String")]
    #[serde(rename = "standing")]
    standardisation: StandardisationStatus = |cell| cell.standardisation;

    /// The implementation of the algorithms that was asked for.
    #[serde(rename = "impl")]
    implementation: Option<String> = |cell| cell.implementation.clone(),
    Key::new(Section::Algorithms, "impl", List("NAMES"),
        "The algorithms' implementation: portable, optimized (SIMD or assembly), or a provider's name [default: the \
         TLS library's own, else the fastest]")
        .also_in(&[Primitives, Timing])
        .only_with_builtin_server()
        .label(|cell| {
            let name = cell.implementation.as_deref();
            Label::new(name.is_none(), format!("{} implementation", name.unwrap_or("default")))
        });

    /// The TLS library of both sides, or `client/server` where the two differ.
    stack: String = wording::stacks,
    Key::new(Section::Algorithms, "stack", List("NAMES"),
        "TLS libraries: openssl, rustls, s2n or wolfssl [default: openssl, and rustls in a run with QUIC]")
        .also_in(&[Primitives, Timing, Probe]);

    /// The client's TLS library.
    client_stack: String = |cell| cell.stacks.client.clone(),
    Key::new(Section::Algorithms, "client-stack", List("NAMES"),
        "The client's TLS library, if not that of --stack. In `run`, chromium or firefox makes that browser the client")
        .not_in(&[Serve])
        .label(wording::client_stack);

    /// The server's TLS library.
    server_stack: String = |cell| cell.stacks.server.clone(),
    Key::new(Section::Algorithms, "server-stack", List("NAMES"), "The server's TLS library, if not that of --stack")
        .not_in(&[Serve])
        .only_with_builtin_server();

    /// TCP or QUIC.
    transport: Transport = |cell| cell.transport,
    Key::new(Section::Handshake, "transport", List("NAMES"), "tcp or quic [default: tcp, and quic for HTTP/3]")
        .also_in(&[Probe])
        .not_in(&[Memory])
        .label(|cell| Label::new(cell.http == Http::One, wording::protocol_label(cell)));

    /// The version of HTTP.
    http: Http = |cell| cell.http,
    Key::new(Section::Handshake, "http", List("VERSIONS"), "1.1, 2 or 3 [default: 1.1 on TCP, 3 on QUIC]")
        .not_in(&[Memory]);

    /// How a QUIC server validates the client's address; `None` on TCP.
    validation: Option<Validation> = |cell| cell.quic().map(|_| cell.validation),
    Key::new(Section::Handshake, "validation", List("KINDS"),
        "QUIC's address validation: none (a first connection), token, or retry [default: none]")
        .not_in(&[Memory]);

    /// The settings of QUIC; `None` on TCP.
    quic: Option<QuicSpec> = Cell::quic;

    /// The kind of handshake.
    handshake: Handshake = |cell| cell.handshake,
    Key::new(Section::Handshake, "handshake", List("KINDS"),
        "full, resumed, retry (HelloRetryRequest), or early (0-RTT) [default: full]")
        .sets_cell(|cell, text| one_of("kind of handshake", text).map(|kind| cell.handshake = kind))
        .label(wording::handshake);

    /// Whether the handshake is mutual TLS (mTLS).
    mutual: bool = |cell| cell.client_chain.is_some(),
    Key::new(Section::Handshake, "mutual", Switch,
        "Mutual TLS (mTLS): the client presents a chain too; --mutual=false,true measures both")
        // The planner fills the client's chain in, once it knows the server's.
        .sets_cell(|cell, text| switch(text).map(|is_on| cell.client_chain = is_on.then(ChainSpec::default)))
        .label(wording::authentication),
    Key::new(Section::Handshake, "client-sig", List("NAMES"),
        "The signature algorithm of the client's chain; A/B gives one for each certificate, from the leaf up. \
         Implies --mutual")
        .not_in(&[Serve]);

    /// What the first ClientHello holds.
    offer: Offer = |cell| cell.offer,
    Key::new(Section::Handshake, "offer", List("KINDS"),
        "The ClientHello. chrome, firefox and curl imitate that client's; single is minimal, with one key share; \
         browser is minimal, with two [default: single]")
        .not_in(&[Serve])
        .sets_cell(|cell, text| one_of("offer", text).map(|offer| cell.offer = offer))
        .label(wording::offer)
        .argument(|cell| cell.offer.name().into());

    /// The cipher suite.
    #[schemars(with = "String")]
    cipher: Cipher = |cell| cell.cipher,
    Key::new(Section::Handshake, "cipher", List("NAMES"),
        "Cipher suites: aes128, aes256 or chacha20 [default: aes256, and aes128 for a target or Caddy on QUIC]")
        .sets_cell(|cell, text| Cipher::named(text).map(|cipher| cell.cipher = cipher).map_err(|why| why.to_string()))
        .label(|cell| Label::new(cell.cipher == Cipher::default(), wording::cipher(cell)))
        .argument(wording::cipher);

    /// The server's chain.
    chain: ChainAxes = |cell| ChainAxes::of(&cell.chain),
    Key::new(Section::Chain, "like", Files,
        "Rebuild this chain's depth, names and extensions with each algorithm; needs no key. Give web for a typical \
         public chain")
        .refused_with_own_chain()
        .label(|cell| of_chain(cell, wording::chain_origin)),
    Key::new(Section::Chain, "intermediates", List("N"), "Certificates sent between the leaf and the root [default: 1]")
        .refused_with_own_chain()
        .sets_chain(|chain, text| whole(text, 0..=MAX_INTERMEDIATES).map(|count| chain.intermediates = count))
        .label(|cell| {
            of_x509(cell, |chain| Label::new(chain.intermediates == 1, plural(chain.intermediates as u64, "intermediate")))
        }),
    Key::new(Section::Chain, "scts", List("N"),
        "Signed certificate timestamps (SCTs) in the leaf [default: 0, or as in --like]")
        .refused_with_own_chain()
        .sets_chain(|chain, text| whole(text, 0..=MAX_SCTS).map(|count| chain.scts = count))
        .label(|cell| of_x509(cell, |chain| Label::new(chain.scts == 0, plural(chain.scts as u64, "SCT")))),
    Key::new(Section::Chain, "root-sig", List("NAMES"), "The root's signature algorithm, if not that of --sig")
        .refused_with_own_chain()
        .label(wording::issuers),
    Key::new(Section::Chain, "intermediate-sig", List("NAMES"),
        "The intermediates' signature algorithm; A/B gives one for each, from the leaf up")
        .refused_with_own_chain(),
    Key::new(Section::OwnChain, "cert", Files, "Measure your own chain, as PEM, DER, PKCS#7 or PKCS#12, in any order"),
    Key::new(Section::OwnChain, "key", Files, "The leaf's private key, unless that is in --cert"),
    Key::new(Section::OwnChain, "ca", Files, "The chain's root, unless that is in --cert");

    /// The client's chain, in mutual TLS.
    client_chain: Option<ChainAxes> = |cell| cell.client_chain.as_ref().map(ChainAxes::of);

    /// The network, with the properties of its path.
    network: NetworkAxes = |cell| NetworkAxes::of(&cell.network),
    Key::new(Section::Network, "network", List("NAMES"),
        "memory, loopback, or an emulated network from \"pqshake list networks\"")
        .label(wording::network),
    Key::new(Section::Network, "audience", List("NAME|FILE"),
        "A mix of paths, of which each connection draws one: mobile, desktop, global, or a CSV file of round-trip \
         times, with optional columns for loss, bandwidth and weight")
        .not_in(&[Explain, Load]),
    Key::new(Section::Path, "rtt", List("TIMES"), "Round-trip time, such as 100ms [default: twice $TC_DELAY]")
        // A named network's jitter gives way to a round trip that is too short for it.
        .sets_path(|path, text| milliseconds(text).map(|ms| (path.rtt_ms, path.jitter_ms) = (ms, path.jitter_ms.min(ms))))
        .label(|cell| of_path(cell, wording::rtt)),
    Key::new(Section::Path, "jitter", List("TIMES"), "The round-trip time varies by up to this much either way")
        .sets_path(|path, text| milliseconds(text).map(|ms| path.jitter_ms = ms))
        .label(|cell| of_path(cell, |path| Label::new(path.jitter_ms == 0.0, format!("{} ms jitter", path.jitter_ms)))),
    Key::new(Section::Path, "loss", List("PERCENTS"), "Packet loss in each direction, such as 1% [default: $TC_LOSS]")
        .sets_path(|path, text| percent(text).map(|loss| (path.loss_down_percent, path.loss_up_percent) = (loss, loss)))
        .label(|cell| of_path(cell, wording::loss)),
    Key::new(Section::Path, "loss-down", List("PERCENTS"), "Packet loss from the server to the client alone")
        .sets_path(|path, text| percent(text).map(|loss| path.loss_down_percent = loss)),
    Key::new(Section::Path, "loss-up", List("PERCENTS"), "Packet loss from the client to the server alone")
        .sets_path(|path, text| percent(text).map(|loss| path.loss_up_percent = loss)),
    Key::new(Section::Path, "loss-burst", List("PACKETS"),
        "The mean length of a burst of losses [default: independent losses]")
        .sets_path(|path, text| packets(text).map(|burst| path.loss_burst_packets = Some(burst))),
    Key::new(Section::Path, "bandwidth", List("RATES"), "Bandwidth in each direction, such as 10Mbit, or unlimited")
        .sets_path(|path, text| bit_rate(text).map(|rate| (path.down_bit_per_s, path.up_bit_per_s) = (rate, rate)))
        .label(|cell| of_path(cell, wording::bandwidth)),
    Key::new(Section::Path, "bandwidth-down", List("RATES"), "Bandwidth from the server to the client alone")
        .sets_path(|path, text| bit_rate(text).map(|rate| path.down_bit_per_s = rate)),
    Key::new(Section::Path, "bandwidth-up", List("RATES"), "Bandwidth from the client to the server alone")
        .sets_path(|path, text| bit_rate(text).map(|rate| path.up_bit_per_s = rate)),
    Key::new(Section::Path, "queue", List("PACKETS"),
        "The bottleneck's queue [default: the bandwidth-delay product, at least 100]")
        .sets_path(|path, text| whole(text, 1..=1_000_000).map(|queue| path.queue_packets = Some(queue)))
        .label(|cell| of_path(cell, wording::queue)),
    Key::new(Section::Path, "mtu", List("BYTES"), "The path's MTU, from 576 to 9216 [default: 1500]")
        .sets_path(|path, text| whole(text.trim_end_matches('B').trim_end(), 576..=9216).map(|mtu| path.mtu_bytes = mtu))
        .label(|cell| {
            of_path(cell, |path| Label::new(path.mtu_bytes == PathSpec::DEFAULT_MTU, format!("MTU {}", path.mtu_bytes)))
        }),
    Key::new(Section::Path, "initcwnd", List("SEGMENTS"),
        "The initial congestion window, on both sides; on QUIC in datagrams of 1,200 B [default: 10]")
        .sets_path(|path, text| whole(text, 1..=1000).map(|segments| path.initcwnd_segments = segments))
        .label(|cell| of_path(cell, wording::initcwnd)),
    Key::new(Section::Path, "cc", List("NAMES"), "Congestion control, such as cubic, reno or bbr [default: cubic]")
        .label(|cell| of_path(cell, |path| Label::new(path.cc == PathSpec::DEFAULT_CC, &path.cc)));

    /// The number of HTTP requests on each connection.
    requests: u32 = |cell| cell.requests,
    Key::new(Section::Handshake, "requests", List("N"),
        "HTTP requests on each connection, one after another; 0 is a handshake alone [default: 1]")
        .not_in(&[Memory, Serve])
        .sets_cell(|cell, text| whole(text, 0..=100_000).map(|count| cell.requests = count))
        .label(wording::requests);

    /// The size of each response's body.
    response_bytes: u64 = |cell| cell.response_bytes,
    Key::new(Section::Handshake, "response", List("SIZES"), "The body of each response, up to 100MiB [default: 0B]")
        .not_in(&[Memory])
        .refused_with_target()
        .sets_cell(|cell, text| size(text).map(|bytes| cell.response_bytes = bytes))
        .label(|cell| Label::new(cell.response_bytes == 0, format!("{} response", units::size(cell.response_bytes))));

    /// The size of each request's body.
    upload_bytes: u64 = |cell| cell.upload_bytes,
    Key::new(Section::Handshake, "upload", List("SIZES"),
        "The body of each request: this much filler, up to 100MiB, or @FILE for a file's contents [default: 0B]")
        .not_in(&[Memory, Serve])
        .label(wording::upload);

    /// The name of the server that pqshake started, or the host and port of a target; `None` for a server inside the worker.
    server: Option<String> = |cell| cell.server.as_ref().map(ToString::to_string),
    Key::new(Section::Target, "target", One("URL"),
        "Measure this server: HOST:PORT for handshakes alone, or an https:// URL for a GET too")
        .also_in(&[Probe])
        .label(wording::server),
    Key::new(Section::Target, "server-name", One("NAME"),
        "The name to send in SNI, and to verify the target's certificate against [default: its host]")
        .also_in(&[Probe]),
    Key::new(Section::LoadAxes, "server", List("NAMES"),
        "Start builtin, nginx, apache, haproxy or caddy for each configuration")
        .refused_with_target(),
    Key::new(Section::LoadAxes, "server-binary", List("FILES"),
        "Your own builds of the server; several run side by side [default: the one on the PATH]")
        .refused_with_target()
        // This is for the page's filter. A table has a shorter label, which depends on the other builds.
        .label(|cell| server_builds::binary(cell).map_or(Label::NONE, |path| Label::new(true, path.to_string_lossy()))),
    Key::new(Section::LoadAxes, "server-config", One("FILE"),
        "Your own directives: those of nginx's http block, Apache's, HAProxy's global and defaults sections, or those \
         of Caddy's site block")
        .refused_with_target(),
    Key::new(Section::LoadAxes, "server-openssl", One("DIR"),
        "Run nginx, Apache or HAProxy on the libssl and libcrypto in this folder")
        .refused_with_target();

    /// Whether the client skips the verification of the server.
    insecure: bool = |cell| cell.insecure,
    Key::new(Section::Target, "insecure", Switch, "Do not verify the server's chain, name or signature")
        .sets_cell(|cell, text| switch(text).map(|is_on| cell.insecure = is_on))
        .label(|cell| Label::switch(cell.insecure, "insecure", "verified"));

    /// The percentage of connections that are to resume a session.
    resumed_percent: f64 = Cell::resumed_share,
    Key::new(Section::Target, "resumed", List("PERCENTS"),
        "The percentage of connections that resume a session, such as 60% [default: 0%]")
        .sets_cell(|cell, text| percent(text).map(|resumed| cell.resumed_percent = Some(resumed)));

    /// Whether the server sends its root certificate too.
    send_root: bool = |cell| cell.chain.send_root,
    Key::new(Section::Chain, "send-root", Switch,
        "The server sends its root certificate too, as many real ones do; --send-root=false,true measures both")
        .sets_chain(|chain, text| switch(text).map(|is_on| chain.send_root = is_on))
        .label(|cell| of_chain(cell, |chain| Label::switch(chain.send_root, "root sent", "root not sent")))
        .argument(|cell| cell.chain.send_root.to_string());

    /// The algorithm that was asked for of the SCTs' signatures.
    sct_sig: Option<String> = |cell| cell.chain.sct_sig.clone(),
    Key::new(Section::Chain, "sct-sig", List("NAMES"),
        "The algorithm with which logs sign the SCTs; implies 2 SCTs [default: that of a post-quantum leaf, else \
         ECDSA-P256]")
        .refused_with_own_chain()
        .label(|cell| cell.chain.sct_sig.as_ref().map_or(Label::NONE, |sig| Label::new(false, wording::marked(cell, sig) + " SCTs")))
        .argument(|cell| cell.chain.sct_sig.clone().unwrap_or_default());

    /// Whether the server staples an OCSP response.
    ocsp: bool = |cell| cell.chain.ocsp,
    Key::new(Section::Chain, "ocsp", Switch,
        "The server staples an OCSP response; --ocsp=false,true measures both [default: only if --like holds one]")
        .allowed_with_target()
        .sets_chain(|chain, text| switch(text).map(|is_on| chain.ocsp = is_on))
        .label(|cell| Label::switch(cell.chain.ocsp, "OCSP staple", "no OCSP staple"))
        .argument(|cell| cell.chain.ocsp.to_string());

    /// Whether the server leaves out the intermediates, which the client then holds.
    suppress_intermediates: bool = |cell| cell.chain.suppress_intermediates,
    Key::new(Section::Chain, "suppress-intermediates", Switch,
        "The client already holds the intermediates, and the server leaves them out")
        .sets_chain(|chain, text| switch(text).map(|is_on| chain.suppress_intermediates = is_on))
        .label(|cell| {
            of_chain(cell, |chain| Label::switch(chain.suppress_intermediates, "intermediates suppressed", ""))
        })
        .argument(|cell| cell.chain.suppress_intermediates.to_string());

    /// How the server compresses its certificates.
    #[schemars(with = "String")]
    compress: Compression = |cell| cell.chain.compression,
    Key::new(Section::Chain, "compress", List("NAMES"),
        "Certificate compression (RFC 8879): none, zlib, brotli or zstd [default: none]")
        .not_in(&[CertsNew])
        .allowed_with_target()
        .sets_chain(|chain, text| one_of("compression", text).map(|algorithm| chain.compression = algorithm))
        .label(|cell| Label::switch(!cell.chain.compression.is_none(), cell.chain.compression.name(), ""))
        .argument(|cell| cell.chain.compression.name().into());

    /// What the ClientHello has of Encrypted Client Hello; `None` where that is left to the imitation of a browser.
    #[schemars(with = "Option<String>")]
    ech: Option<Ech> = Cell::certain_ech_mode,
    Key::new(Section::Handshake, "ech", List("MODES"),
        "Encrypted Client Hello: off, grease (a dummy extension), or on [default: off, and grease with --offer chrome \
         or firefox]")
        // Turning off what is off already makes no other cell.
        .sets_cell(|cell, text| {
            let mode = one_of("mode of ECH", text)?;
            cell.ech = Some(mode).filter(|_| mode != Ech::Off || cell.ech_mode() != Ech::Off);
            Ok(())
        })
        .label(wording::ech)
        .argument(|cell| cell.ech.map(Ech::name).unwrap_or_default().into()),
    Key::new(Section::Target, "ech-config", One("BASE64|FILE"),
        "The target's ECHConfigList for --ech on: the value of ech= in its DNS HTTPS record, or a PEM file")
        .argument(|cell| {
            let target = cell.target().filter(|_| cell.ech == Some(Ech::On));
            target.map(|target| BASE64_STANDARD.encode(&target.ech_config)).unwrap_or_default()
        });

    /// The method of the requests; `None` if there are none.
    method: Option<String> = |cell| (cell.requests > 0).then(|| cell.method().into()),
    Key::new(Section::Handshake, "method", List("NAMES"), "The method of each request [default: GET, and POST with --upload]")
        .not_in(&[Memory, Serve])
        .label(|cell| cell.request.method.as_ref().map_or(Label::NONE, |method| Label::new(false, method)));

    /// The names of the headers that the user added to each request. Their values are not kept.
    header: Vec<String> = |cell| cell.request.headers.iter().map(|header| header.name.clone()).collect(),
    Key::new(Section::Handshake, "header", One("'NAME: VALUE'"),
        "Add a header to each request; repeat it for several. The values are not stored with the results")
        .not_in(&[Memory, Serve]);

    /// The name of the audience, whose median path `network` then describes.
    audience: Option<String> = |cell| cell.network.audience().map(|_| cell.network.name().into());

    /// The name of the file of the page that each sample loads.
    page: Option<String> = |cell| cell.page.as_ref().map(|page| page.name.clone()),
    Key::new(Section::Handshake, "page", One("FILE"),
        "Replay the connections and transfer sizes of the page in this HAR file, on HTTP/2 or 3; nothing is fetched \
         from its hosts")
        .not_in(&[Explain, Load, Memory, Serve])
        .refused_with_target()
        .label(wording::page);

    /// The format of the server's certificate; `None` for a target, which decides that.
    #[schemars(with = "Option<String>")]
    cert_format: Option<CertFormat> = |cell| (cell.chain.origin != ChainOrigin::Presented).then(|| cell.chain.cert_format()),
    Key::new(Section::Chain, "cert-format", List("NAMES"),
        "x509, or a Merkle Tree Certificate (MTC): mtc-standalone, or the smaller mtc-landmark [default: x509]")
        .refused_with_own_chain()
        .sets_chain(|chain, text| one_of("certificate format", text).map(|format| chain.mtc = MtcSpec::of(format)))
        .label(|cell| of_chain(cell, |chain| Label::new(chain.mtc.is_none(), chain.cert_format().words())))
        .argument(|cell| cell.chain.issued_mtc().map(|mtc| mtc.format.name().into()).unwrap_or_default());

    /// The Internet-Draft that its MTC follows.
    mtc_draft: Option<String> = |cell| Some(cell.chain.mtc.as_ref()?.draft.clone());

    /// The number of entries that the MTC's log gains between two landmarks.
    log_size: Option<u64> = |cell| Some(cell.chain.issued_mtc()?.log_size),
    Key::new(Section::Chain, "log-size", List("N"),
        "The certificates that an MTC's CA logs between two landmarks, which decides the length of the inclusion proof \
         [default: 4400000]")
        .refused_with_own_chain()
        .sets_chain(|chain, text| whole(text, 1..=MAX_LOG_SIZE).map(|size| chain.mtc.iter_mut().for_each(|mtc| mtc.log_size = size)))
        .label(|cell| of_mtc(cell, |mtc| mtc.log_size, |size| format!("log of {}", units::count(size))))
        .argument(|cell| wording::mtc_argument(cell, |mtc| mtc.log_size));

    /// The number of the MTC's cosigners.
    cosigners: Option<usize> = |cell| Some(cell.chain.issued_mtc()?.cosigners),
    Key::new(Section::Chain, "cosigners", List("N"), "The cosignatures in a standalone MTC, the CA's own included [default: 2]")
        .refused_with_own_chain()
        .sets_chain(|chain, text| whole(text, 1..=MAX_COSIGNERS).map(|count| chain.mtc.iter_mut().for_each(|mtc| mtc.cosigners = count)))
        .label(|cell| of_mtc(cell, |mtc| mtc.cosigners, |count| plural(count as u64, "cosigner")))
        .argument(|cell| wording::mtc_argument(cell, |mtc| mtc.cosigners));

    /// The signature algorithm of the MTC's cosigners.
    cosigner_sig: Option<String> = |cell| cell.chain.mtc.as_ref().and(cell.chain.signatures.get(1).cloned()),
    Key::new(Section::Chain, "cosigner-sig", List("NAMES"), "The signature algorithm of an MTC's cosigners [default: ML-DSA-44]")
        .refused_with_own_chain();

    /// The percentage of clients that lack the landmark, and get the standalone certificate in place of the landmark one.
    stale_landmarks_percent: Option<f64> = |cell| (cell.chain.cert_format() == CertFormat::MtcLandmark).then(|| cell.chain.stale_percent()),
    Key::new(Section::Chain, "stale-landmarks", List("PERCENTS"),
        "With mtc-landmark, the percentage of clients that lack the latest landmark, and so get the standalone MTC \
         [default: 0%]")
        .not_in(&[Load, Memory, Serve, CertsNew])
        .refused_with_own_chain()
        .sets_chain(|chain, text| percent(text).map(|stale| *chain = chain.with_stale_percent(stale)))
        .label(|cell| Label::switch(cell.chain.stale_percent() > 0.0, &format!("{}% stale", cell.chain.stale_percent()), ""));

    /// The bytes that were added to the leaf.
    pad_bytes: u64 = |cell| cell.chain.pad_bytes,
    Key::new(Section::Chain, "pad", List("SIZES"),
        "Add this many random bytes to the leaf; a list such as 0,4kB,8kB shows where another round trip begins [default: 0]")
        .refused_with_own_chain()
        .sets_chain(|chain, text| padding(text).map(|bytes| chain.pad_bytes = bytes))
        .label(|cell| Label::new(cell.chain.pad_bytes == 0, format!("{} padding", units::size(cell.chain.pad_bytes))))
        .argument(|cell| cell.chain.pad_bytes.to_string());

    /// Whether any of its algorithms is simulated, and so does not exist.
    simulated: bool = |cell| !cell.simulated.is_empty();

    /// The folder of the OpenSSL that was loaded at run time, as the user gave it.
    libssl: Option<String> = |cell| Some(cell.libssl.as_ref()?.name.clone()),
    Key::new(Section::Algorithms, "libssl", List("DIRS"),
        "Load OpenSSL 3.0 or later from this folder, in place of pqshake's own (builtin). Several builds take turns \
         in one run")
        .also_in(&[Primitives, Timing])
        .label(wording::libssl)
        .argument(|cell| cell.libssl.as_ref().map(|libssl| libssl.name.clone()).unwrap_or_default());

    /// The version, build options and providers of that OpenSSL.
    libssl_build: Option<LibsslBuild> = |cell| Some(cell.libssl.as_ref()?.build.clone());

    /// The path of the server that pqshake started; `None` for the built-in server and for a target.
    server_binary: Option<String> = |cell| Some(server_builds::binary(cell)?.to_string_lossy().into());

    /// The protocol in which the client asks a target for TLS.
    starttls: Option<StartTls> = |cell| cell.preamble().starttls,
    Key::new(Section::Target, "starttls", One("PROTOCOL"),
        "Ask the target for TLS in plaintext first: smtp, imap or postgres. The default port is then 25, 143 or 5432")
        .also_in(&[Probe])
        .label(|cell| {
            let words = |protocol: StartTls| format!("{} after STARTTLS", protocol.title());
            cell.preamble().starttls.map_or(Label::NONE, |protocol| Label::new(false, words(protocol)))
        })
        .argument(|cell| cell.preamble().starttls.map(StartTls::name).unwrap_or_default().into());

    /// The version of the PROXY protocol header with which each connection to a target begins.
    proxy_protocol: Option<ProxyProtocol> = |cell| cell.preamble().proxy_protocol,
    Key::new(Section::Target, "proxy-protocol", One("VERSION"),
        "Begin each connection to the target with a PROXY protocol header, as its load balancer does: v1 or v2")
        .also_in(&[Probe])
        .label(|cell| {
            let version = cell.preamble().proxy_protocol;
            version.map_or(Label::NONE, |version| Label::new(false, format!("PROXY protocol {}", version.name())))
        })
        .argument(|cell| cell.preamble().proxy_protocol.map(ProxyProtocol::name).unwrap_or_default().into());

    /// Whether the load generator sends the same key shares in every ClientHello.
    reuse_shares: bool = |cell| cell.reuse_shares,
    Key::new(Section::LoadAxes, "reuse-shares", Switch,
        "Generate the client's key share once, and send it on every connection. This saves the client's CPU time but not \
         the server's, and handshake times then leave out key generation")
        .sets_cell(|cell, text| switch(text).map(|is_on| cell.reuse_shares = is_on))
        .label(|cell| Label::switch(cell.reuse_shares, "key share reused", "new key shares"));
}

impl Axes {
    /// Moves the CSV columns of axes that are newer than the first release to the end, since programs may find the
    /// older columns by their place. Each column is a path in the JSON, with dots between its steps.
    pub fn move_new_columns_last(columns: &mut [String]) {
        let newer = || Self::FIELDS.iter().skip_while(|&&field| field != "resumed_percent").skip(1);
        // The figures of the STARTTLS dialogue are as new as its axis.
        let is_of = |column: &str, field: &str| {
            column.split('.').next() == Some(field) || field == "starttls" && column.starts_with("starttls_")
        };
        columns.sort_by_key(|column| newer().position(|field| is_of(column, field)));
    }
}

/// The name and value of each flag that declares its argument, where this cell needs it to be measured again.
pub fn arguments(cell: &Cell) -> impl Iterator<Item = (&'static str, String)> {
    AXIS_KEYS.iter().filter_map(move |key| {
        let argument = key.argument?;
        let value = argument(cell);
        (value != argument(&Cell::default())).then_some((key.name, value))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::axes::key::Setter;

    #[test]
    fn no_two_axes_share_a_key_and_each_is_in_a_section_of_axes() {
        assert_eq!(HashSet::<_>::from_iter(AXIS_KEYS.iter().map(|key| key.name)).len(), AXIS_KEYS.len());
        assert!(AXIS_KEYS.iter().all(|key| key.section.is_axis()));
    }

    #[test]
    fn a_setter_is_in_a_section_in_which_the_planner_looks_for_it() {
        for key in AXIS_KEYS {
            let sections: &[Section] = match key.setter {
                Some(Setter::Cell(_)) => &[Section::Target, Section::LoadAxes, Section::Algorithms, Section::Handshake],
                Some(Setter::Chain(_)) => &[Section::Chain],
                Some(Setter::Path(_)) => &[Section::Path],
                None => continue,
            };
            assert!(sections.contains(&key.section), "{}", key.name);
        }
    }

    #[test]
    fn the_json_starts_with_the_released_fields_in_their_order() {
        let released = "step kex sig standing impl stack client_stack server_stack transport http validation quic \
                        handshake mutual offer cipher chain client_chain network requests response_bytes upload_bytes \
                        server insecure resumed_percent";
        let json = serde_json::to_value(Axes::of(&Cell::default())).unwrap();
        let fields: Vec<_> = json.as_object().unwrap().keys().map(String::as_str).collect();
        assert!(fields.join(" ").starts_with(released), "{fields:?}");
    }

    #[test]
    fn a_suggested_command_has_only_the_arguments_that_differ_from_the_default() {
        assert_eq!(arguments(&Cell::default()).count(), 0);
        let cell = Cell { cipher: Cipher::Aes128Gcm, ..Cell::default() };
        assert_eq!(Vec::from_iter(arguments(&cell)), [("cipher", "aes128".to_owned())]);
    }
}
