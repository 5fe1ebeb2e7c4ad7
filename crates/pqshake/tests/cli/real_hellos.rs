//! `--offer chrome`, `firefox` and `curl`, beside the ClientHellos of the real programs.

use std::io::Read;
use std::net::TcpStream;

use serde_json::json;

use crate::hello_capture::{Hello, capture};
use crate::servers::{Server, reset};
use crate::support::{Folder, PQSHAKE, ProcessGroup, assert_says, every_stack, number, results, rows};
use crate::{browser, outside};

/// Results assume the second shortest of Chrome's four lengths for GREASE ECH. The real one may be shorter by this much.
const GREASE_ECH_STEP: f64 = 32.0;

/// Holds what each stack sends for a profile to what the real client sent.
fn assert_imitates(offer: &str, on_quic: bool, real: &Hello) {
    let (folder, transport) = (Folder::new(), if on_quic { "quic" } else { "tcp" });
    for stack in if on_quic { &["rustls"][..] } else { &["openssl", "rustls"] } {
        let words =
            format!("run --kex X25519MLKEM768 --offer {offer} --transport {transport} --stack {stack} --samples 1");
        let ours = capture(on_quic, |port| {
            ProcessGroup::start(
                folder.command(PQSHAKE, &format!("{words} --target 127.0.0.1:{port} --server-name localhost")),
            )
        });
        let both = format!("{words}\n{ours:?}\n{real:?}");
        assert_eq!(
            (&ours.groups, &ours.key_shares, ours.packets),
            (&real.groups, &real.key_shares, real.packets),
            "{both}"
        );
        assert_eq!((&ours.schemes, &ours.compression), (&real.schemes, &real.compression), "{both}");
        // Chrome and OpenSSL each pick one of four lengths for GREASE ECH, so the size is that which results report.
        let result = &results(&format!("{words} --network memory"))[0];
        let bytes = number(result, "messages/0/bytes") - if on_quic { 0.0 } else { 5.0 };
        let by_chance = if offer == "chrome" { GREASE_ECH_STEP } else { 0.0 };
        assert!((bytes - real.bytes as f64).abs() <= 0.05 * real.bytes as f64 + by_chance, "{bytes} B: {both}");
        assert!((ours.bytes as f64 - bytes).abs() <= 64.0, "{bytes} B: {both}");

        let differing: Vec<_> = ours.extensions.symmetric_difference(&real.extensions).collect();
        assert!(differing.is_empty() || *stack != "openssl", "{both}");
        for name in differing {
            assert_says(&result["assumptions"], name);
        }
    }
}

#[test]
fn the_profile_of_chrome_is_what_chromium_sends() {
    let Some(chromium) = outside::program("chromium") else { return };
    for on_quic in [false, true] {
        let folder = Folder::new();
        let real = capture(on_quic, |port| {
            let mut command = browser::chromium(chromium, &folder);
            command.args(on_quic.then(|| format!("--origin-to-force-quic-on=localhost:{port}")));
            command.arg(format!("https://localhost:{port}/"));
            ProcessGroup::start(command)
        });
        assert_imitates("chrome", on_quic, &real);
    }
}

#[test]
fn the_profile_of_firefox_is_what_firefox_sends() {
    let Some(firefox) = outside::program("firefox-esr") else { return };
    for on_quic in [false, true] {
        let folder = Folder::new();
        let real = capture(on_quic, |port| ProcessGroup::start(browser::firefox(firefox, &folder, port, on_quic)));
        assert_imitates("firefox", on_quic, &real);
    }
}

#[test]
fn the_profile_of_curl_is_what_curl_sends_and_on_quic_what_its_openssl_does() {
    let (Some(web), folder) = (outside::web(), Folder::new()) else { return };
    let start = |program, words: String| ProcessGroup::start(folder.command(web.join("bin").join(program), &words));
    let curl = capture(false, |port| start("curl", format!("-4 https://localhost:{port}/")));
    assert_imitates("curl", false, &curl);
    let words = |port| format!("s_client -quic -alpn h3 -servername localhost -connect 127.0.0.1:{port}");
    assert_imitates("curl", true, &capture(true, |port| start("openssl", words(port))));
}

#[test]
fn with_a_public_chain_ml_dsa_costs_chrome_a_round_trip() {
    let results = results("run --offer chrome --like web --sig ECDSA-P256,ML-DSA-44 --rtt 100ms --samples 3");
    assert_eq!(rows(&results, &["round_trips", "predicted/round_trips"]), ["2 2", "3 3"]);
    assert_says(&results[0]["messages"][0], "ECH: GREASE");
}

#[test]
fn a_group_without_a_key_share_costs_a_retry_and_what_the_client_lacks_is_measured_with_a_warning() {
    let words = "--kex P-256,ML-KEM-1024 --sig ML-DSA-44 --offer chrome,firefox --network memory --samples 1";
    // s2n-tls cannot send Firefox's three key shares.
    for stack in every_stack().split(',').filter(|&stack| stack != "s2n") {
        let results = results(&format!("run {words} --stack {stack}"));
        assert_eq!(rows(&results, &["status", "retried"]), ["ok true", "ok true", "ok false", "ok true"], "{stack}");
        assert!(!results[0]["warnings"].to_string().contains("does not offer"));
        assert_says(
            &results[1]["warnings"],
            "Chrome 156 does not offer ML-KEM-1024 on TCP; it was measured as if it did",
        );
        assert_says(&results[2]["warnings"], "Firefox 153 does not offer ML-DSA-44");
    }
}

#[test]
fn every_kind_of_handshake_works_with_every_profile_between_any_two_stacks() {
    let common = "run --sig RSA-2048 --offer chrome,firefox,curl --network memory --samples 1";
    for words in [
        format!("--client-stack {0} --server-stack {0} --handshake full,resumed --mutual=false,true", every_stack()),
        "--client-stack openssl,rustls --server-stack openssl,rustls --handshake early --http 1.1,2".into(),
        "--transport quic --handshake full,resumed,early".into(),
    ] {
        for result in results(&format!("{common} {words}")) {
            let resumes_mtls = result["handshake"] == "resumed" && result["mutual"] == true;
            let is_beyond_s2n = (result["client_stack"] == "s2n" && result["offer"] == "firefox")
                || (result["server_stack"] == "s2n" && resumes_mtls);
            assert_eq!(result["status"], if is_beyond_s2n { "unsupported" } else { "ok" }, "{result:#}");
        }
    }
}

#[test]
fn nginx_answers_every_profile_and_one_with_only_tls_1_2_is_named() {
    let Some(web) = outside::web() else { return };
    let words = "--kex X25519MLKEM768 --offer chrome,firefox,curl --stack openssl,rustls --samples 1";
    let nginx = Server::nginx(&web, "");
    let results = nginx.folder.results(&format!("run {words} --target {}", nginx.url("")));
    assert_eq!(rows(&results, &["status"]), ["ok"; 6]);

    let old = Server::nginx(&web, "ssl_protocols TLSv1.2;");
    for result in old.folder.pqshake(&format!("run {words} --target {} --format json", old.url(""))).exits(1).results()
    {
        assert_says(&result["reason"], "does not speak TLS 1.3");
    }
}

#[test]
fn probe_says_what_each_client_gets() {
    let server = Server::builtin("--kex P-256 --sig ECDSA-P521 --compress zlib --ocsp --transport tcp,quic");
    for found in server.folder.results(&format!("probe {} --transport tcp,quic", server.trusted())) {
        let [chrome, firefox, curl] = &found["clients"].as_array().unwrap()[..] else { panic!("{found:#}") };
        assert!(chrome["failure"].is_string() && chrome["kex"].is_null(), "{chrome:#}");
        let fields = ["offer", "kex", "retried", "compress", "ocsp"];
        assert_eq!(rows(std::slice::from_ref(firefox), &fields), ["firefox P-256 false zlib true"]);
        assert_eq!(rows(std::slice::from_ref(curl), &fields), ["curl P-256 true none false"]);
        assert_eq!(found["two_segment_hello"], true);
    }
}

#[test]
fn probe_finds_a_server_that_expects_a_whole_hello_from_its_first_read() {
    let has_a_whole_record = |client: &TcpStream| {
        let mut arrived = [0; 1 << 14];
        let length = client.peek(&mut arrived).unwrap_or(0);
        length >= 5 + usize::from(u16::from_be_bytes([arrived[3], arrived[4]]))
    };
    let server = Server::builtin("").behind(move |_, client| {
        if has_a_whole_record(&client) {
            return Some(client);
        }
        let _ = (&client).read(&mut [0]);
        reset(client);
        None
    });
    // On a busy machine the server may read so late that both segments are there.
    let probes = (0..20).map(|_| server.folder.results(&format!("probe {}", server.trusted())).remove(0));
    let found = probes.into_iter().find(|found| found["two_segment_hello"] == false).unwrap();
    assert_eq!(found["groups"], json!(["X25519MLKEM768", "X25519", "P-256"]));
}
