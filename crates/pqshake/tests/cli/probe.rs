//! `probe`.

use serde_json::json;

use crate::outside;
use crate::servers::{Server, mock};
use crate::support::{Folder, assert_says, number};

#[test]
fn it_finds_exactly_what_nginx_was_given_and_saves_its_chain() {
    let Some(web) = outside::web() else { return };
    let second = "ssl_certificate rsa/chain.pem; ssl_certificate_key rsa/key.pem;";
    let nginx = Server::nginx(&web, &format!("ssl_ecdh_curve MLKEM1024:secp384r1:ffdhe2048; {second}"));
    let found = &nginx.folder.results(&format!("probe {} --save-chain saved.pem", nginx.trusted()))[0];
    let sorted = |field: &str| {
        let mut names: Vec<String> = serde_json::from_value(found[field].clone()).unwrap();
        names.sort();
        names.join(" ")
    };
    assert_eq!((&*sorted("groups"), &*sorted("signatures")), ("FFDHE-2048 ML-KEM-1024 P-384", "ECDSA-P256 RSA-2048"));
    let browser = &found["browser"];
    assert_eq!(json!([browser["kex"], browser["retried"], browser["quantum_safe"]]), json!(["P-384", true, false]));
    assert!(found["resumes"] == true && number(found, "connections") <= 12.0, "{found:#}");

    let sent = if browser["chain"]["sig"] == "RSA-2048" { "rsa/chain.pem" } else { "chain.pem" };
    assert_eq!(nginx.folder.read("saved.pem"), nginx.folder.read(sent));
    let certificates = nginx.folder.results("certs show saved.pem");
    assert_eq!(number(browser, "chain/bytes"), certificates.iter().map(|one| number(one, "bytes")).sum::<f64>());
    assert_says(
        nginx.folder.refusal(&format!("probe {} --save-chain saved.pem", nginx.trusted())),
        "never overwritten",
    );
}

#[test]
fn it_tells_a_hybrid_without_retry_from_no_resumption_and_an_untrusted_chain() {
    let Some(web) = outside::web() else { return };
    let nginx = Server::nginx(&web, "ssl_session_tickets off; ssl_session_cache off;");
    let page = nginx.folder.pqshake(&format!("probe localhost:{}", nginx.port)).exits(0).out;
    for words in
        ["X25519MLKEM768 (quantum-safe) with ECDSA-P256 and HTTP/1.1, with no retry", "resumes no", "chain verifies no"]
    {
        assert_says(&page, words);
    }
}

#[test]
fn a_server_that_no_browser_can_reach_still_shows_its_algorithms() {
    let server = Server::builtin("--kex HQC-128,p256_frodo640aes --sig Falcon-512");
    let found = &server.folder.results(&format!("probe {}", server.trusted()))[0];
    assert_eq!(found["groups"], json!(["HQC-128", "p256_frodokem640aes"]));
    assert_eq!(json!([found["signatures"], found["browser"], found["trusted"]]), json!([["Falcon-512"], null, true]));

    let ran = Folder::new().pqshake(&format!("probe 127.0.0.1:{}", mock(drop))).exits(1);
    assert_says(ran.err, "completed no handshake");
}
