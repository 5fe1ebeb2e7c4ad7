//! `--like web`, `--sct-sig`, `--ocsp` and `--suppress-intermediates`.

use serde_json::Value;

use crate::openssl_lab::{LOCALHOST, Lab, P256};
use crate::outside;
use crate::servers::Server;
use crate::support::{Folder, assert_says, every_stack, number, numbers, results, rows};

const QUICK: &str = "--kex X25519 --network memory --samples 1";

/// The bytes of the server's Certificate message that are in parts with these words in their names.
fn part_bytes(result: &Value, words: &str) -> f64 {
    let message =
        result["messages"].as_array().unwrap().iter().find(|message| message["name"] == "Certificate").unwrap();
    let parts = message["parts"].as_array().unwrap().iter();
    parts.filter(|part| part["name"].as_str().unwrap().contains(words)).map(|part| number(part, "bytes")).sum()
}

#[test]
fn the_typical_public_chain_has_the_extensions_of_one_and_openssl_verifies_it_strictly() {
    let Some(lab) = Lab::new() else { return };
    let made = lab.folder.results("certs new --like web --sig RSA-2048 --out .");
    assert_eq!(number(&made[0], "scts"), 2.0);
    lab.openssl("verify -x509_strict -purpose sslserver -verify_hostname localhost -CAfile ca.pem -untrusted chain.pem chain.pem");
    let text = lab.openssl("x509 -in chain.pem -noout -text");
    for words in
        ["CA Issuers - URI", "OCSP - URI", "CRL Distribution Points", "2.23.140.1.2.1", "CT Precertificate SCTs"]
    {
        assert_says(&text, words);
    }
}

#[test]
fn it_has_about_3_kb_and_exceeds_a_minimal_chain_by_what_advice_allows_for() {
    let own = &results(&format!("run {QUICK} --like web"))[0];
    assert!((3000.0..3500.0).contains(&part_bytes(own, ":")), "{own:#}");
    let [web, minimal] = ["--like web", "--scts 2"].map(|chain| results(&format!("run {QUICK} --sig Ed25519 {chain}")));
    let extra = part_bytes(&web[0], ":") - part_bytes(&minimal[0], ":");
    assert!((850.0..=1000.0).contains(&extra), "{extra} B");
}

#[test]
fn a_file_named_web_wins_and_a_folder_does_not() {
    let folder = Folder::new();
    let origin = || folder.results("run --like web --kex X25519 --dry-run")[0]["chain"]["origin"].clone();
    folder.pqshake("certs new --sig Ed25519 --out web").exits(0);
    assert_eq!(origin(), "web");
    std::fs::rename(folder.path("web"), folder.path("made")).unwrap();
    folder.write("web", folder.read("made/chain.pem"));
    assert_eq!(origin(), "like");
}

#[test]
fn the_scts_have_the_size_of_the_logs_algorithm_whatever_the_leafs() {
    let results = results(&format!("run {QUICK} --like web --sig ECDSA-P256,ML-DSA-44 --sct-sig ECDSA-P256,ML-DSA-44"));
    let scts: Vec<_> = results.iter().map(|result| part_bytes(result, "SCTs")).collect();
    assert!(scts[0] == scts[1] && scts[2] == scts[3], "{scts:?}");
    // The extension's DER length takes one byte more.
    assert_eq!(scts[2] - scts[0], 2.0 * (2420.0 - 71.0) + 1.0);
}

#[test]
fn suppression_saves_the_intermediates_on_every_stack_and_transport() {
    for words in [format!("--stack {}", every_stack()), "--transport quic".into()] {
        let words =
            format!("run {QUICK} --sig ML-DSA-44 --intermediates 2 --suppress-intermediates=false,true {words}");
        for pair in results(&words).chunks(2) {
            let intermediates = part_bytes(&pair[0], "intermediate");
            let saved = number(&pair[0], "bytes/server") - number(&pair[1], "bytes/server");
            assert!(intermediates > 7500.0 && (0.0..40.0).contains(&(saved - intermediates)), "{pair:#?}");
            assert_eq!(part_bytes(&pair[1], "intermediate"), 0.0);
        }
    }
    let ran = Folder::new().pqshake(&format!("run {QUICK} --intermediates 0 --suppress-intermediates")).exits(1);
    assert_says(ran.err, "no intermediate for --suppress-intermediates to leave out");
}

#[test]
fn a_held_intermediate_is_still_verified() {
    let folder = Folder::new();
    folder.pqshake("certs new --sig Ed25519 --out .").exits(0);
    let mut chain = openssl::x509::X509::stack_from_pem(folder.read("chain.pem").as_bytes()).unwrap();
    let mut forged = chain.pop().unwrap().to_der().unwrap();
    *forged.last_mut().unwrap() ^= 1;
    folder.write("leaf.der", chain[0].to_der().unwrap());
    folder.write("forged.der", forged);
    let words = format!("run {QUICK} --key key.pem --ca ca.pem --suppress-intermediates --stack openssl,rustls");
    assert_eq!(rows(&folder.results(&format!("{words} --cert chain.pem")), &["status"]), ["ok"; 2]);
    let refused = folder.pqshake(&format!("{words} --cert leaf.der forged.der --format json")).exits(1).results();
    assert_eq!(rows(&refused, &["status"]), ["failed"; 2]);
}

#[test]
fn advice_predicts_what_each_remedy_saves_and_measuring_bears_that_out() {
    let (folder, words) = (Folder::new(), "run --offer chrome --like web --sig ML-DSA-44 --rtt 100ms --samples 1");
    let before = folder.results(&format!("{words} --out o")).remove(0);
    let remedies = folder.results("advise o").remove(0)["remedies"].take();
    for (index, effect, round_trips) in [(0, "does not remove", 3.0), (1, "removes", 2.0), (2, "removes", 2.0)] {
        let remedy = remedies[index].as_str().unwrap();
        assert!(
            remedy.starts_with("predicted") && remedy.ends_with(&format!("it {effect} the extra round trip")),
            "{remedy}"
        );
        let (flag, saving) = remedy.split_once(" (").unwrap().1.split_once(") saves ").unwrap();
        let predicted: f64 = saving.split(' ').find_map(|word| word.replace(',', "").parse().ok()).unwrap();
        let after = folder.results(&format!("{words} {flag}")).remove(0);
        let saved = number(&before, "bytes/server") - number(&after, "bytes/server");
        assert!(
            if saving.starts_with("at most") { saved <= predicted } else { (saved - predicted).abs() <= 30.0 },
            "{saved} B: {remedy}"
        );
        assert_eq!(number(&after, "round_trips"), round_trips);
    }
    assert_says(
        folder.pqshake("advise o").exits(0).out,
        "ip route change $(ip route show default | head -n 1) initcwnd 13",
    );
}

#[test]
fn advice_expects_nothing_from_compressing_a_staples_signature_or_on_a_stack_that_cannot() {
    let first_remedy = |stack: &str| {
        let (folder, chain) = (Folder::new(), "--like web --sig ML-DSA-44 --ocsp --sct-sig ECDSA-P256");
        folder.results(&format!("run --offer chrome {chain} --stack {stack} --rtt 100ms --samples 1 --out o"));
        folder.results("advise o")[0]["remedies"][0].take()
    };
    assert_says(first_remedy("openssl"), "--suppress-intermediates");
    assert_says(first_remedy("rustls"), "(--compress brotli) saves at most 1,");
}

#[test]
fn a_staple_holds_one_signature_of_the_issuer() {
    for words in ["--stack openssl,rustls", "--transport quic"] {
        let results = results(&format!("run {QUICK} --sig Ed25519,ML-DSA-44 --ocsp {words}"));
        for pair in results.chunks(2) {
            let [small, large] = [0, 1].map(|index| part_bytes(&pair[index], "OCSP response"));
            assert!(
                (250.0..350.0).contains(&small) && (0.0..20.0).contains(&(large - small - (2420.0 - 64.0))),
                "{pair:#?}"
            );
        }
    }
}

#[test]
fn openssl_takes_the_staple_of_either_stack_and_verifies_it() {
    let Some(lab) = Lab::new() else { return };
    for words in ["--stack openssl --sig ML-DSA-44", "--stack rustls --like web --sig RSA-2048"] {
        let server = Server::builtin(&format!("--ocsp {words}"));
        let [root, chain, staple] =
            ["ca.pem", "chain.pem", "ocsp.der"].map(|name| server.folder.path(name).display().to_string());
        let said = lab.openssl(&format!("s_client -connect 127.0.0.1:{} -status -CAfile {root}", server.port));
        assert_says(&said, "Cert Status: good");

        let certificates = server.folder.read("chain.pem");
        lab.folder.write("issuer.pem", &certificates[certificates.rfind("-----BEGIN").unwrap()..]);
        let words = format!("ocsp -respin {staple} -issuer issuer.pem -cert {chain} -CAfile {root} -no_nonce");
        assert_says(lab.openssl(&words), "chain.pem: good");
    }
}

#[test]
fn probe_saves_a_real_staple_and_like_rebuilds_it_with_its_responder() {
    let Some(lab) = Lab::new() else { return };
    lab.authority("root", P256, None);
    lab.leaf("site", &format!("{P256} {LOCALHOST}"), "root");
    lab.leaf("responder", &format!("{P256} -addext extendedKeyUsage=OCSPSigning"), "root");
    lab.folder.write("index.txt", "");
    lab.openssl("ocsp -issuer root.pem -cert site.pem -no_nonce -reqout request.der");
    lab.openssl("ocsp -index index.txt -CA root.pem -rsigner responder.pem -rkey responder.key -reqin request.der -respout real.der");
    let real = std::fs::read(lab.folder.path("real.der")).unwrap().len() as f64;
    let (server, plain) = (lab.serve("site", "-status_file real.der"), lab.serve("site", ""));

    for stack in ["openssl", "rustls"] {
        let words = format!("probe localhost:{} --ca root.pem --stack {stack} --save-chain {stack}.pem", server.port);
        assert_eq!(numbers(&lab.folder.results(&words), "ocsp_bytes"), [real]);
    }
    for files in ["rustls.pem", "site.pem real.der"] {
        let rebuilt = &lab.folder.results(&format!("run {QUICK} --like {files}"))[0];
        assert!(
            rebuilt["ocsp"] == true && (part_bytes(rebuilt, "OCSP response") / real - 1.0).abs() < 0.05,
            "{real} B: {rebuilt:#}"
        );
    }
    let own =
        &lab.folder.results(&format!("run {QUICK} --cert site.pem real.der --key site.key --ca root.pem --ocsp"))[0];
    assert_eq!(part_bytes(own, "OCSP response"), real);

    lab.folder.results("run --kex X25519MLKEM768 --samples 1 --like rustls.pem --ocsp=false --out unstapled");
    assert_says(lab.folder.pqshake("advise unstapled").out, "rustls.pem '--ocsp=false'");

    // rustls asks for a staple in any case, and the result says what it got.
    for flags in ["--ocsp", ""] {
        assert_eq!(lab.measure(&format!("--target localhost:{} --ca root.pem {flags}", server.port))["ocsp"], true);
    }
    assert_says(
        lab.failure(&format!("--target localhost:{} --ca root.pem --ocsp", plain.port)),
        "stapled no OCSP response",
    );
    assert_says(lab.failure("--cert site.pem --key site.key --ocsp"), "only its issuer can sign an OCSP response");
}

#[test]
fn nginx_is_started_with_a_staple_and_without_its_intermediate() {
    let Some(web) = outside::web() else { return };
    let server = format!("--server nginx --server-binary {}", web.join("bin/nginx").display());
    let words = "--offer chrome --like web --sig ML-DSA-44 --ocsp --suppress-intermediates --duration 300ms";
    let result = &results(&format!("load {server} {words}"))[0];
    assert!(result["status"] == "ok" && (15_000.0..17_000.0).contains(&number(result, "bytes/server")), "{result:#}");
}
