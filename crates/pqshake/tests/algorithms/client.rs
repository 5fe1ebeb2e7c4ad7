//! The client of a server in another process. Each test runs it on every stack, against every stack's server.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::task::Poll;
use std::thread;

use pqshake_catalogue::{Catalogue, Cipher, Kex, Scheme};
use pqshake_tls::pki::Chain;
use pqshake_tls::{
    ClientConfig, ClientContext, Config, Context, Endpoint, Error, Role, Stack, Ticket, Trust, dissect, stacks,
};
use tls_parser::{TlsExtension, parse_tls_extensions, parse_tls_handshake_client_hello};

use crate::pipes::Wire;
use crate::stacks::{S2N_GROUPS, chain};
use crate::{flipped, openssl};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::builtin);
static CHAIN: LazyLock<Chain> = LazyLock::new(|| chain(["ECDSA-P256"; 3]));

fn kex(name: &str) -> &'static Kex {
    CATALOGUE.kex(name).unwrap()
}

fn client_config(trust: Trust) -> ClientConfig {
    ClientConfig {
        groups: vec![kex("X25519")],
        key_shares: 1,
        ciphers: &Cipher::ALL,
        schemes: Scheme::offered_by_chrome(false),
        sigs: Vec::new(),
        identity: None,
        name: "localhost",
        trust,
        savings: None,
        implementation: None,
        alpn: Vec::new(),
        early_data: false,
        extensions: Default::default(),
    }
}

fn server_config(chain: &Chain) -> Config<'_> {
    Config {
        role: Role::Server,
        groups: vec![kex("X25519")],
        key_shares: 0,
        cipher: Cipher::default(),
        identity: Some(chain),
        peer: None,
        implementation: None,
        key_log: None,
        alpn: Vec::new(),
        early_data: false,
        extensions: Default::default(),
    }
}

/// A client's context and a server's.
struct Pair {
    client: ClientContext,
    server: Box<dyn Context>,
    /// The names of both stacks, for messages.
    label: String,
}

/// Every stack as the client of every stack.
fn pairs(client: &ClientConfig, server: &Config) -> Vec<Pair> {
    stacks().iter().flat_map(|&near| stacks().iter().map(move |&far| pair([near, far], client, server))).collect()
}

fn pair([near, far]: [&dyn Stack; 2], client: &ClientConfig, server: &Config) -> Pair {
    let label = format!("{} to {}", near.name(), far.name());
    let client = near.client(client).unwrap_or_else(|error| panic!("{label}: {error}"));
    Pair { client, server: far.configure(server).unwrap(), label }
}

impl Pair {
    /// The client's end after a handshake and all that the server sent after it, or the error that the client saw.
    fn connect_with(&self, ticket: Option<Ticket>, early: &[u8]) -> Result<Box<dyn Endpoint>, Error> {
        let (mut client, mut server, wire) =
            (self.client.endpoint(ticket)?, self.server.endpoint(None)?, Wire::default());
        let [up, down] = &mut wire.ends();
        assert!(client.handshake(up)?.is_pending());
        if !early.is_empty() {
            let _ = client.write(up, early)?;
        }
        // The client learns of the server's error from its alert.
        let mut server_waits = true;
        for _ in 0..3 {
            server_waits = server_waits && matches!(server.handshake(down), Ok(Poll::Pending));
            if client.handshake(up)?.is_ready() {
                let _ = server.handshake(down);
                assert!(client.read(up, &mut [0])?.is_pending());
                return Ok(client);
            }
        }
        panic!("{}: each side waits for the other", self.label);
    }

    fn connect(&self) -> Box<dyn Endpoint> {
        self.connect_with(None, &[]).unwrap_or_else(|error| panic!("{}: {error}", self.label))
    }

    fn fails_with(&self, words: &str) -> Error {
        let error = self.connect_with(None, &[]).err().unwrap_or_else(|| panic!("{} succeeded", self.label));
        assert!(error.to_string().contains(words), "{}: {error}", self.label);
        error
    }

    fn refuses_chain(&self, words: &str) {
        let error = self.fails_with(words);
        assert!(matches!(error, Error::Certificate(_)), "{}: {error:?}", self.label);
    }
}

/// The stacks that have more than AWS-LC's algorithms, and that send an alert for every handshake they refuse.
fn all_but_s2n() -> impl Iterator<Item = &'static dyn Stack> {
    stacks().iter().copied().filter(|stack| stack.name() != "s2n")
}

fn client_hello(client: &dyn Context) -> Vec<u8> {
    let wire = Wire::default();
    let [up, down] = &mut wire.ends();
    assert!(client.endpoint(None).unwrap().handshake(up).unwrap().is_pending());
    down.take_all()
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn each_kind_of_trust_accepts_its_chain_by_name_or_address_and_keeps_it_as_sent() {
    let roots = [b"no certificate".to_vec(), chain(["Ed25519"; 3]).anchor, CHAIN.anchor.clone()];
    let intermediate = [CHAIN.sent[1].clone()];
    for trust in [Trust::Insecure, Trust::Roots(&roots), Trust::Roots(&intermediate), Trust::Chain(&CHAIN)] {
        for name in ["localhost", "localhost.", "127.0.0.1"] {
            for pair in pairs(&ClientConfig { name, ..client_config(trust) }, &server_config(&CHAIN)) {
                assert_eq!(pair.client.server_chain(), None);
                pair.connect();
                assert_eq!(pair.client.server_chain().as_ref(), Some(&CHAIN.sent), "{}", pair.label);
            }
        }
    }
}

#[test]
fn the_client_hello_lists_the_ciphers_and_schemes_in_order_and_a_name_but_no_address() {
    let ciphers = &[Cipher::ChaCha20Poly1305, Cipher::Aes128Gcm];
    for (&stack, name) in stacks().iter().flat_map(|stack| [(stack, "localhost"), (stack, "127.0.0.1")]) {
        let sigs = match stack.name() {
            "s2n" => ["ECDSA-P384", "ML-DSA-65", "RSA-2048", "ECDSA-P256"],
            _ => ["Ed25519", "ML-DSA-65", "Falcon-512", "ECDSA-P256"],
        };
        let schemes = sigs.map(|sig| CATALOGUE.sig(sig).unwrap().scheme());
        let listed = schemes.iter().cloned().chain(Scheme::rsa_pkcs1());
        let listed: Vec<_> =
            [14].into_iter().chain(listed.flat_map(|scheme| scheme.code_point.to_be_bytes())).collect();
        let identity = Some(&*CHAIN);
        let config =
            ClientConfig { schemes: schemes.to_vec(), ciphers, name, identity, ..client_config(Trust::Insecure) };
        let client = stack.client(&config).unwrap();
        let hello = client_hello(&client);
        assert!(contains(&hello, &listed) && contains(&hello, &[0x13, 0x03, 0x13, 0x01]), "{}", stack.name());
        assert_eq!([contains(&hello, name.as_bytes()), client.sends_sni()], [name == "localhost"; 2]);
    }
}

/// The code points in a ClientHello's `supported_groups` and `key_share`.
fn groups_and_key_shares(record: &[u8]) -> [Vec<u16>; 2] {
    let (_, hello) = parse_tls_handshake_client_hello(&record[dissect::RECORD_HEADER_BYTES + 4..]).unwrap();
    let [mut groups, mut shares] = [Vec::new(), Vec::new()];
    for extension in parse_tls_extensions(hello.ext.unwrap()).unwrap().1 {
        match extension {
            TlsExtension::EllipticCurves(listed) => groups.extend(listed.iter().map(|group| group.0)),
            TlsExtension::KeyShare(data) => {
                let mut entries = &data[2..];
                while let [a, b, c, d, rest @ ..] = entries {
                    shares.push(u16::from_be_bytes([*a, *b]));
                    entries = &rest[u16::from_be_bytes([*c, *d]).into()..];
                }
            }
            _ => {}
        }
    }
    [groups, shares]
}

#[test]
fn s2n_sends_the_groups_and_key_shares_that_were_asked_for_or_refuses_the_offer() {
    let s2n = pqshake_tls::stack("s2n").unwrap();
    let client = |names: &[&str], key_shares| {
        let groups = names.iter().map(|name| kex(name)).collect();
        s2n.client(&ClientConfig { groups, key_shares, ..client_config(Trust::Insecure) })
    };
    let alone = S2N_GROUPS.map(|name| (vec![name], 1));
    let lists = [(vec!["X25519MLKEM768", "X25519", "P-256", "P-384"], 2), (vec!["P-256", "X25519"], 1)];
    for (names, key_shares) in alone.into_iter().chain(lists) {
        let wanted = Vec::from_iter(names.iter().map(|name| kex(name).about.code_point));
        let sent = groups_and_key_shares(&client_hello(&client(&names, key_shares).unwrap()));
        assert_eq!(sent, [&wanted[..], &wanted[..key_shares]], "{names:?}");
    }
    for (names, key_shares) in
        [(["X25519", "X25519MLKEM768"], 1), (["X25519MLKEM768", "X25519"], 1), (["X25519", "P-256"], 2)]
    {
        let refusal = client(&names, key_shares).err();
        assert!(matches!(refusal, Some(Error::Unsupported(reason)) if reason.contains("key share")), "{names:?}");
    }
}

#[test]
fn the_client_reports_the_servers_choice_of_cipher_scheme_and_protocol() {
    for (sig, cipher) in ["ECDSA-P256", "ML-DSA-44", "ECDSA-P384"].into_iter().zip(Cipher::ALL) {
        let chain = chain([sig, "RSA-2048", "Ed25519"]);
        let roots = [chain.anchor.clone()];
        let client = ClientConfig { alpn: vec!["h2", "http/1.1"], ..client_config(Trust::Roots(&roots)) };
        for alpn in [None, Some("http/1.1")] {
            for pair in pairs(&client, &Config { cipher, alpn: Vec::from_iter(alpn), ..server_config(&chain) }) {
                let end = pair.connect();
                let got = end.negotiated();
                let wanted = (Some(cipher.name()), Some(chain.sig.about.tls_name.as_str()), alpn);
                assert_eq!((got.cipher, got.peer_signature, got.alpn), wanted, "{}", pair.label);
            }
        }
    }
}

#[test]
fn an_rsa_pss_key_is_told_from_an_ordinary_one() {
    let chain = chain(["RSA-PSS-2048", "Ed25519", "Ed25519"]);
    let client =
        ClientConfig { schemes: Scheme::chrome_extended_with([], false), ..client_config(Trust::Chain(&chain)) };
    for &stack in stacks() {
        let end = pair([stack, openssl()], &client, &server_config(&chain)).connect();
        assert_eq!(end.negotiated().peer_signature, Some("rsa_pss_pss_sha256"), "{}", stack.name());
    }
}

#[test]
fn no_key_share_forces_a_retry_or_is_refused_with_the_remedy() {
    let config = ClientConfig { key_shares: 0, ..client_config(Trust::Insecure) };
    for &stack in stacks() {
        if !stack.can_omit_key_shares() {
            let refusal = stack.client(&config).err();
            assert!(matches!(refusal, Some(Error::Unsupported(reason)) if reason.ends_with("use --stack rustls")));
            continue;
        }
        for &far in stacks() {
            let (pair, wire) = (pair([stack, far], &config, &server_config(&CHAIN)), Wire::default());
            let [up, down] = &mut wire.ends();
            up.write_all(&client_hello(&pair.client)).unwrap();
            assert!(pair.server.endpoint(None).unwrap().handshake(down).unwrap().is_pending());
            assert!(dissect::is_hello_retry_request(&up.take_all()), "{}", pair.label);
            pair.connect();
        }
    }
}

#[test]
fn all_that_a_stack_says_it_supports_can_be_offered_at_once() {
    for &stack in stacks() {
        let (group, sig, min_count) =
            if stack.name() == "s2n" { ("ML-KEM-1024", "ML-DSA-87", 8) } else { ("ML-KEM-768", "Falcon-512", 20) };
        let chain = chain([sig; 3]);
        let roots = [chain.anchor.clone()];
        let mut groups = vec![kex("X25519")];
        for kex in CATALOGUE.key_exchanges.iter().filter(|kex| stack.supports_group(kex)) {
            if groups.iter().all(|earlier| earlier.about.code_point != kex.about.code_point) {
                groups.push(kex);
            }
        }
        let sigs: Vec<_> = CATALOGUE.signatures.iter().filter(|sig| stack.supports_signature(sig)).collect();
        assert!(groups.len() >= min_count && sigs.len() >= min_count, "{}", stack.name());
        let schemes = Scheme::chrome_extended_with(sigs.clone(), false);
        let (groups, key_shares) = stack.fewest_key_shares(groups);
        let key_shares = key_shares.max(1);
        let everything = ClientConfig { groups, key_shares, schemes, sigs, ..client_config(Trust::Roots(&roots)) };
        let insecure = ClientConfig { sigs: Vec::new(), trust: Trust::Insecure, ..everything.clone() };
        for client in [everything, insecure] {
            pair([stack, openssl()], &client, &Config { groups: vec![kex(group)], ..server_config(&chain) }).connect();
        }
    }
}

#[test]
fn a_list_of_every_scheme_is_cut_short_only_among_drafts_and_candidates() {
    use pqshake_catalogue::StandardisationStatus::{Candidate, Draft};

    let sigs: Vec<_> = CATALOGUE.signatures.iter().filter(|sig| openssl().supports_signature(sig)).collect();
    let older = sigs.iter().copied().filter(|sig| ![Draft, Candidate].contains(&sig.about.status));
    let older = Scheme::chrome_extended_with(older, false);
    let config = ClientConfig { schemes: Scheme::chrome_extended_with(sigs, false), ..client_config(Trust::Insecure) };
    let listed = Vec::from_iter(older.iter().flat_map(|scheme| scheme.code_point.to_be_bytes()));
    assert!(contains(&client_hello(&openssl().client(&config).unwrap()), &listed));
}

#[test]
fn a_scheme_that_a_stack_cannot_verify_is_not_silently_left_out() {
    let mut config = client_config(Trust::Insecure);
    config.schemes.push(Scheme { code_point: 0xfefe, name: "unheard_of".into() });
    for &stack in stacks() {
        match stack.client(&config) {
            Ok(client) => assert!(contains(&client_hello(&client), &[0x06, 0x01, 0xfe, 0xfe]), "{}", stack.name()),
            Err(error) => assert!(error.to_string().ends_with("unheard_of; use --stack rustls"), "{error}"),
        }
    }
}

#[test]
fn a_chain_far_above_64_kib_passes_or_meets_a_named_limit() {
    let chain = chain(["SLH-DSA-SHA2-192f"; 3]);
    let roots = [chain.anchor.clone()];
    let client =
        ClientConfig { schemes: chain.sig.schemes(), sigs: vec![&chain.sig], ..client_config(Trust::Roots(&roots)) };
    for stack in all_but_s2n() {
        match pair([stack, openssl()], &client, &server_config(&chain)).connect_with(None, &[]) {
            Ok(_) => {}
            Err(Error::Limit(_)) if stack.name() != "openssl" => {}
            Err(error) => panic!("{}: {error}", stack.name()),
        }
    }
}

#[test]
fn a_foreign_forged_or_misnamed_chain_is_refused_with_a_remedy() {
    let (roots, stranger) = ([CHAIN.anchor.clone()], chain(["ECDSA-P256"; 3]));
    let mut forged = CHAIN.clone();
    forged.sent[0] = flipped(&forged.sent[0], forged.sent[0].len() - 5);
    let strangers_root = [stranger.sent[0].clone()];
    for (trust, name, presented, words) in [
        (Trust::Roots(&strangers_root), "localhost", &*CHAIN, "name the root with --ca, or add --insecure"),
        (Trust::Roots(&[]), "localhost", &CHAIN, "name the root with --ca, or add --insecure"),
        (Trust::Roots(&roots), "localhost", &stranger, ", or add --insecure"),
        (Trust::Roots(&roots), "localhost", &forged, ", or add --insecure"),
        (Trust::Chain(&CHAIN), "localhost", &forged, ", or add --insecure"),
        (Trust::Roots(&roots), "other.example", &CHAIN, "--server-name, or add --insecure"),
        (Trust::Roots(&roots), "127.0.0.2", &CHAIN, "--server-name, or add --insecure"),
        (Trust::Chain(&CHAIN), "other.example", &CHAIN, "--server-name, or add --insecure"),
    ] {
        for pair in pairs(&ClientConfig { name, ..client_config(trust) }, &server_config(presented)) {
            pair.refuses_chain(words);
            assert_eq!(pair.client.server_chain(), None, "{}", pair.label);
        }
        for pair in pairs(&ClientConfig { name, ..client_config(Trust::Insecure) }, &server_config(presented)) {
            pair.connect();
        }
    }
}

#[test]
fn a_pinned_leaf_is_accepted_for_its_own_names_alone() {
    let roots = [CHAIN.sent[0].clone()];
    for pair in pairs(&client_config(Trust::Roots(&roots)), &server_config(&CHAIN)) {
        pair.connect();
    }
    let client = ClientConfig { name: "other.example", ..client_config(Trust::Roots(&roots)) };
    for pair in pairs(&client, &server_config(&CHAIN)) {
        pair.refuses_chain("--server-name");
    }
}

#[test]
fn a_small_rsa_key_needs_an_insecure_client() {
    let chain = Chain { lenient: true, ..chain(["RSA-1024", "ECDSA-P256", "ECDSA-P256"]) };
    let roots = [chain.anchor.clone()];
    for &stack in stacks() {
        let pair = |trust| pair([stack, openssl()], &client_config(trust), &server_config(&chain));
        pair(Trust::Roots(&roots)).refuses_chain("replace the key, or add --insecure");
        pair(Trust::Insecure).connect();
    }
}

#[test]
fn validating_once_still_refuses_another_chain_and_a_signature_by_another_key() {
    let roots = [CHAIN.anchor.clone()];
    let stranger = chain(["ECDSA-P256"; 3]);
    let impostor = Chain { key: stranger.key.clone(), ..CHAIN.clone() };
    let client = ClientConfig { savings: Some(Default::default()), ..client_config(Trust::Roots(&roots)) };
    for mut pair in pairs(&client, &server_config(&CHAIN)) {
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| [pair.connect(), pair.connect()].len());
            }
        });
        for presented in [&stranger, &impostor] {
            // rustls alone does not check that a server's key belongs to its certificate.
            pair.server = pqshake_tls::stack("rustls").unwrap().configure(&server_config(presented)).unwrap();
            pair.refuses_chain("");
        }
        assert_eq!(pair.client.server_chain().as_ref(), Some(&CHAIN.sent));
    }
}

#[test]
fn a_ticket_resumes_and_carries_early_data_only_if_it_allows_that() {
    let client = ClientConfig { early_data: true, alpn: vec!["http/1.1"], ..client_config(Trust::Chain(&CHAIN)) };
    for (&near, &far) in stacks().iter().flat_map(|near| stacks().iter().map(move |far| (near, far))) {
        for early_data in [false, !["wolfssl", "s2n"].contains(&far.name())] {
            // An s2n-tls client cannot have both 0-RTT and ALPN.
            let client = ClientConfig {
                alpn: if near.name() == "s2n" { Vec::new() } else { client.alpn.clone() },
                ..client.clone()
            };
            let pair =
                pair([near, far], &client, &Config { early_data, alpn: client.alpn.clone(), ..server_config(&CHAIN) });
            let ticket = pair.connect().take_ticket();
            let end = pair.connect_with(ticket, b"GET").unwrap_or_else(|error| panic!("{}: {error}", pair.label));
            assert_eq!((end.negotiated().resumed, end.negotiated().early), (true, early_data), "{}", pair.label);
        }
    }
}

#[test]
fn a_certificate_request_is_noticed_and_answered_with_a_key_of_any_algorithm() {
    // The client does not offer this scheme for the server's own signature.
    let identity = chain(["ECDSA-P521"; 3]);
    for (is_asked, has_one) in [(false, false), (false, true), (true, false), (true, true)] {
        let client = ClientConfig { identity: has_one.then_some(&identity), ..client_config(Trust::Chain(&CHAIN)) };
        for pair in pairs(&client, &Config { peer: is_asked.then_some(&identity), ..server_config(&CHAIN) }) {
            assert!(!pair.client.client_certificate_requested());
            if is_asked && !has_one {
                // An s2n-tls server closes the connection with no alert that says why.
                pair.fails_with(if pair.label.ends_with("s2n") { "close" } else { "add --cert and --key" });
            } else {
                pair.connect();
            }
            let noticed = (pair.client.client_certificate_requested(), pair.client.client_key_was_unusable());
            assert_eq!(noticed, (is_asked, false), "{}", pair.label);
        }
    }
}

#[test]
fn a_client_key_that_the_server_has_no_scheme_for_is_named() {
    let identity = chain(["ECDSA-P521"; 3]);
    let client = ClientConfig { identity: Some(&identity), ..client_config(Trust::Chain(&CHAIN)) };
    for pair in pairs(&client, &Config { peer: Some(&CHAIN), ..server_config(&CHAIN) }) {
        pair.fails_with("no signature scheme for the client's ECDSA-P521 key, only ecdsa_secp256r1_sha256");
        assert!(pair.client.client_certificate_requested() && pair.client.client_key_was_unusable(), "{}", pair.label);
    }
}

#[test]
fn a_servers_refusal_of_the_offer_is_explained() {
    let client = ClientConfig { alpn: vec!["h2"], ..client_config(Trust::Insecure) };
    for (server, words) in [
        (Config { groups: vec![kex("P-256")], ..server_config(&CHAIN) }, "`pqshake probe` lists what it accepts"),
        (Config { alpn: vec!["http/1.1"], ..server_config(&CHAIN) }, "change --http"),
    ] {
        for pair in stacks()
            .iter()
            .flat_map(|&near| all_but_s2n().map(move |far| [near, far]))
            .map(|both| pair(both, &client, &server))
        {
            assert!(matches!(pair.fails_with(words), Error::Protocol(_)), "{}", pair.label);
        }
    }
}

#[test]
fn an_answer_that_is_not_tls_1_3_and_no_answer_at_all_are_explained() {
    let protocol_version_alert = [21, 3, 3, 0, 2, 2, 70];
    for &stack in stacks() {
        let client = stack.client(&client_config(Trust::Insecure)).unwrap();
        for (answer, words) in
            [(&b"HTTP/1.1 400 Bad Request\r\n\r\n"[..], "check the port"), (&protocol_version_alert, "TLS 1.3")]
        {
            let wire = Wire::default();
            let [up, down] = &mut wire.ends();
            down.write_all(answer).unwrap();
            let error = client.endpoint(None).unwrap().handshake(up).unwrap_err();
            assert!(error.to_string().contains(words), "{}: {error}", stack.name());
        }
        let error = client.endpoint(None).unwrap().handshake(&mut io::empty()).unwrap_err();
        assert!(matches!(&error, Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof), "{error:?}");
    }
}
