//! Servers that sign, or want their clients to sign, with other schemes than the usual one for an RSA key.

use serde_json::json;

use crate::openssl_lab::{LOCALHOST, Lab};
use crate::support::{assert_says, every_stack, number, rows};

/// A root, and under it a leaf with an ordinary RSA key and one with an RSASSA-PSS key, signed with PSS.
fn rsa_chains(root_key: &str) -> Option<Lab> {
    let lab = Lab::new()?;
    lab.authority("root", root_key, None);
    let signed = format!("-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest {LOCALHOST}");
    lab.leaf("rsae", &format!("rsa:2048 -sha384 {signed}"), "root");
    lab.leaf("pss", &format!("rsa-pss -sha512 {signed}"), "root");
    Some(lab)
}

#[test]
fn a_server_that_signs_with_only_one_pss_scheme_is_measured_loaded_and_probed() {
    for (root_key, leaf, sig) in [("rsa-pss", "rsae", "RSA-2048"), ("rsa:2048", "pss", "RSA-PSS-2048")] {
        let Some(lab) = rsa_chains(root_key) else { return };
        for hash in ["sha256", "sha384", "sha512"] {
            let scheme = format!("rsa_pss_{leaf}_{hash}");
            let server = lab.serve(leaf, &format!("-sigalgs {scheme}"));
            let target = format!("localhost:{} --ca root.pem", server.port);
            assert_eq!(lab.measure(&format!("--target {target}"))["chain"]["tiers"][0], sig);
            lab.measure(&format!("--target {target} --sig {sig}"));
            let loaded = &lab.folder.results(&format!("load {target} --rate 20 --duration 250ms"))[0];
            assert!(number(loaded, "handshakes") > 0.0 && number(loaded, "failures") == 0.0, "{loaded:#}");

            let found = &lab.folder.results(&format!("probe {target}"))[0];
            let said = json!([found["signatures"], found["chains"][0]["scheme"], found["trusted"]]);
            assert_eq!(said, json!([[sig], scheme, true]));
            // Chrome lists no scheme for RSASSA-PSS keys.
            assert_eq!(found["browser"].is_null(), leaf == "pss");
        }
    }
}

#[test]
fn a_client_certificate_signs_with_the_one_pss_scheme_that_the_server_takes() {
    let Some(lab) = rsa_chains("rsa:2048") else { return };
    for (leaf, hash) in [("rsae", "sha384"), ("rsae", "sha512"), ("pss", "sha256"), ("pss", "sha384")] {
        let demand = format!("-Verify 1 -verify_return_error -CAfile root.pem -client_sigalgs rsa_pss_{leaf}_{hash}");
        let server = lab.serve("rsae", &demand);
        let target = format!("--target https://localhost:{}/ --ca root.pem", server.port);
        lab.measure(&format!("{target} --cert {leaf}.pem --key {leaf}.key"));
    }
}

#[test]
fn the_users_own_pss_key_or_rsa_key_of_an_unusual_size_runs_between_the_stacks_that_take_it() {
    let Some(lab) = rsa_chains("rsa-pss") else { return };
    lab.leaf("large", &format!("rsa:2560 {LOCALHOST}"), "root");
    for (leaf, sig, stacks) in [("pss", "RSA-PSS-2048", "openssl,rustls"), ("large", "RSA-2560", &every_stack())] {
        let stacks = format!("--client-stack {stacks} --server-stack {stacks} --kex X25519 --samples 2 --mutual");
        let results = lab.folder.results(&format!("run --cert {leaf}.pem root.pem --key {leaf}.key {stacks}"));
        assert_eq!(rows(&results, &["sig", "status"]), vec![format!("{sig} ok"); results.len()]);
    }

    lab.leaf("small", &format!("rsa:1024 {LOCALHOST}"), "root");
    let refusal = lab.failure("--cert small.pem root.pem --key small.key --stack rustls");
    assert_says(refusal, "rustls takes RSA keys of 2048 to 8192 bits, and not RSA-1024");
}
