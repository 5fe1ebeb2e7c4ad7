//! Certificates that a client or a server will not take. Each message says which mistake it is, and what to do.

use crate::openssl_lab::{LOCALHOST, Lab, P256};
use crate::servers::Server;
use crate::support::{assert_says, every_stack, rows};

fn lab_with_a_root() -> Option<Lab> {
    let lab = Lab::new()?;
    lab.authority("root", P256, None);
    Some(lab)
}

#[test]
fn the_users_own_chain_runs_on_every_stack_whatever_is_wrong_with_its_names() {
    let Some(lab) = lab_with_a_root() else { return };
    for (names, warning) in [
        ("-addext subjectAltName=DNS:127.0.0.1", "reissue it with subjectAltName=IP:127.0.0.1"),
        ("-addext subjectAltName=DNS:::1", "lists the address ::1 as a DNS name"),
        ("-addext subjectAltName=DNS:127.0.0.1,DNS:1.2.3,DNS:shop.example", "checked the name shop.example"),
        ("", "clients ignore its common name (CN)"),
    ] {
        lab.leaf("leaf", &format!("{P256} {names}"), "root");
        for chain in ["--cert leaf.pem root.pem --key leaf.key", "--like leaf.pem"] {
            let words = format!("run {chain} --kex X25519 --samples 2 --stack {}", every_stack());
            let results = lab.folder.results(&words);
            assert_eq!(rows(&results, &["status"]), vec!["ok"; results.len()], "{names}: {results:#?}");
            if chain.starts_with("--cert") {
                assert_says(&results[0]["warnings"], warning);
            }
        }
    }
}

#[test]
fn a_targets_mistaken_name_is_explained_and_server_name_is_advised_only_where_it_helps() {
    let Some(lab) = lab_with_a_root() else { return };
    let in_the_cn = r#"common name (CN) "localhost"; reissue it with subjectAltName=DNS:localhost"#;
    let as_a_name = "lists the address 127.0.0.1 as a DNS name";
    for (names, host, cause, other_name) in [
        ("", "localhost", in_the_cn, None),
        ("", "127.0.0.1", in_the_cn, None),
        ("-addext subjectAltName=DNS:shop.example", "localhost", in_the_cn, Some("shop.example")),
        ("-addext subjectAltName=DNS:127.0.0.1", "127.0.0.1", as_a_name, None),
        ("-addext subjectAltName=DNS:127.0.0.1,DNS:localhost", "127.0.0.1", as_a_name, Some("localhost")),
    ] {
        lab.leaf("leaf", &format!("{P256} {names}"), "root");
        let server = lab.serve("leaf", "");
        let target = format!("{host}:{} --ca root.pem", server.port);
        let message = lab.failure(&format!("--target {target}"));
        assert_says(&message, cause);
        assert_says(lab.folder.pqshake(&format!("probe {target}")).exits(0).out, cause);
        match other_name {
            Some(name) => {
                assert_says(&message, &format!("--server-name {name}"));
                lab.measure(&format!("--target {target} --server-name {name}"));
            }
            None => assert!(!message.contains("--server-name"), "{message}"),
        }
    }
}

#[test]
fn a_version_1_certificate_a_small_key_and_an_odd_signature_are_each_named() {
    let Some(lab) = Lab::new() else { return };
    lab.authority("root", "rsa:2048", None);
    lab.openssl(&format!(
        "req -x509v1 -noenc -newkey {P256} -subj /CN=localhost -config /dev/null -keyout v1.key -out v1.pem"
    ));
    lab.leaf("small", &format!("rsa:1024 {LOCALHOST}"), "root");
    lab.leaf("salty", &format!("{P256} -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:max {LOCALHOST}"), "root");
    for (name, cause) in [
        ("v1", "clients ignore its common name (CN)"),
        ("small", "its key is RSA-1024"),
        ("salty", "is signed with an algorithm that the client does not take"),
    ] {
        let server = lab.serve(name, "-cipher DEFAULT:@SECLEVEL=0");
        let target = format!("--target localhost:{} --ca root.pem", server.port);
        assert_says(lab.failure(&target), cause);
        lab.measure(&format!("{target} --insecure"));
    }
}

#[test]
fn a_client_key_that_the_server_has_no_scheme_for_is_named_even_if_a_certificate_is_optional() {
    let Some(lab) = lab_with_a_root() else { return };
    lab.leaf("leaf", &format!("{P256} {LOCALHOST}"), "root");
    let cause = "no signature scheme for the client's ECDSA-P256 key, only rsa_pss_rsae_sha256, ed25519; give --cert";
    for demand in ["-Verify", "-verify"] {
        let server =
            lab.serve("leaf", &format!("{demand} 1 -CAfile root.pem -client_sigalgs rsa_pss_rsae_sha256:ed25519"));
        let target = format!("localhost:{} --ca root.pem --cert leaf.pem --key leaf.key", server.port);
        assert_says(lab.failure(&format!("--target {target}")), cause);
        let found = &lab.folder.results(&format!("probe {target}"))[0];
        assert_says(&found["warnings"], cause);
        assert_eq!(found["signatures"][0], "ECDSA-P256");
    }

    let server = Server::builtin("--sig ML-DSA-44 --mutual --transport quic");
    let target = format!("--target 127.0.0.1:{} --insecure --transport quic", server.port);
    assert_says(lab.failure(&format!("{target} --cert leaf.pem --key leaf.key")), "ECDSA-P256 key, only mldsa44");
}

#[test]
fn a_client_certificate_that_the_server_refuses_is_named_with_the_servers_reason() {
    let Some(lab) = lab_with_a_root() else { return };
    lab.leaf("leaf", &format!("{P256} {LOCALHOST}"), "root");
    lab.authority("stranger", P256, None);
    let server = lab.serve("leaf", "-Verify 1 -verify_return_error -CAfile root.pem");
    for (issuer, words, cause) in [
        ("stranger", "", "does not trust the issuer of the client's certificate"),
        ("root", "-not_before 20200101000000Z -not_after 20200102000000Z", "the client's certificate has expired"),
        ("root", "-addext extendedKeyUsage=serverAuth", "extendedKeyUsage=clientAuth"),
    ] {
        lab.leaf("client", &format!("{P256} {words}"), issuer);
        let target = format!("--target localhost:{} --ca root.pem", server.port);
        assert_says(lab.failure(&format!("{target} --cert client.pem --key client.key")), cause);
    }
}
