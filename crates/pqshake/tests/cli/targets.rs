//! Ordinary servers that a client must work with, or whose refusal it must explain.

use serde_json::Value;

use crate::go::go_program;
use crate::outside;
use crate::quic_peers::quic_go;
use crate::servers::{Server, mock, reset};
use crate::support::{Folder, assert_says, every_stack, number, rows};

/// The result of a `run` and of a `load` on this target.
fn results_of_both(server: &Server, target: &str, status: i32) -> [Value; 2] {
    ["run --samples 2 --target", "load --rate 20 --duration 200ms"].map(|command| {
        let words = format!("{command} {target} --kex X25519 --format json");
        server.folder.pqshake(&words).exits(status).results().remove(0)
    })
}

#[test]
fn every_stack_is_a_client_that_nginx_logs_as_it_was_reported() {
    let Some(web) = outside::web() else { return };
    for stack in every_stack().split(',') {
        let nginx = Server::nginx(&web, "http2 on; access_log tls.log tls;");
        for words in ["--http 1.1", "--http 2 --requests 3", "--handshake resumed"] {
            let results = results_of_both(&nginx, &format!("{} --stack {stack} {words}", nginx.url("")), 0);
            assert_eq!(
                rows(&results, &["client_stack", "status", "failures"]),
                [0; 2].map(|_| format!("{stack} ok 0"))
            );
            assert_eq!(nginx.folder.read("tls.log").contains("X25519 r"), words.contains("resumed"), "{stack} {words}");
        }
        let untrusted = format!("localhost:{} --ca rsa/ca.pem --stack {stack}", nginx.port);
        for result in results_of_both(&nginx, &untrusted, 1) {
            assert_says(&result["reason"], "--ca");
        }
    }
}

#[test]
fn many_headers_and_trailers_are_read_on_both_versions_of_http() {
    let Some(web) = outside::web() else { return };
    let headers: String = (0..150).map(|number| format!("add_header Set-Cookie c{number}=1;")).collect();
    let nginx =
        Server::nginx(&web, &format!("http2 on; {headers} add_trailer Server-Timing db; add_trailer Checksum 1;"));
    for http in ["1.1", "2"] {
        let results = results_of_both(&nginx, &format!("{} --http {http} --requests 3", nginx.url("")), 0);
        assert_eq!(rows(&results, &["status", "failures"]), ["ok 0"; 2]);
    }
}

#[test]
fn a_goaway_after_some_requests_is_named_and_is_no_fault_of_the_handshake() {
    let Some(web) = outside::web() else { return };
    let nginx = Server::nginx(&web, "http2 on; keepalive_requests 3;");
    results_of_both(&nginx, &format!("{} --http 2 --requests 3", nginx.url("")), 0);
    for result in results_of_both(&nginx, &format!("{} --http 2 --requests 5", nginx.url("")), 1) {
        let expected = "response phase: the server ended the connection after 3 responses (the server sent GOAWAY)";
        assert_says(&result["reason"], expected);
    }
}

#[test]
fn a_server_that_refuses_a_hello_without_sni_gets_the_flag_that_sends_one() {
    let Some(web) = outside::web() else { return };
    // nginx fails the handshake with internal_error if it has no certificate for the name.
    let nginx = Server::nginx(&web, "ssl_certificate $ssl_server_name.pem; ssl_certificate_key key.pem;");
    nginx.folder.write("localhost.pem", nginx.folder.read("chain.pem"));
    for result in results_of_both(&nginx, &format!("127.0.0.1:{} --ca ca.pem", nginx.port), 1) {
        assert_says(&result["reason"], "if the server needs a name, give it with --server-name");
    }
    results_of_both(&nginx, &nginx.url(""), 0);

    let port = mock(reset);
    let said = |host| Folder::new().pqshake(&format!("run --kex X25519 --target {host}:{port}")).exits(1).err;
    assert!(said("127.0.0.1").contains("--server-name") && !said("localhost").contains("--server-name"));
}

#[test]
fn a_server_that_wants_a_client_certificate_and_answers_400_gets_the_flags_that_give_one() {
    let Some(web) = outside::web() else { return };
    let nginx = Server::nginx(&web, "ssl_verify_client on; ssl_client_certificate ca.pem;");
    for result in results_of_both(&nginx, &nginx.url(""), 1) {
        assert_says(&result["reason"], "status 400. It asked for a client certificate");
    }
    let probed = nginx.folder.results(&format!("probe {}", nginx.trusted()));
    assert_says(&probed[0]["warnings"], "the server asks for a client certificate");
    let mutual = results_of_both(&nginx, &format!("{} --cert chain.pem --key key.pem", nginx.url("")), 0);
    assert_eq!(rows(&mutual, &["mutual"]), ["true"; 2]);
}

#[test]
fn a_client_certificate_that_the_server_never_asks_for_is_not_reported_as_mutual_tls() {
    let server = Server::builtin("--transport tcp,quic");
    for transport in ["tcp", "quic"] {
        let target =
            format!("{} --transport {transport} --cipher aes256 --cert chain.pem --key key.pem", server.url(""));
        for result in results_of_both(&server, &target, 0) {
            assert_eq!((&result["mutual"], &result["client_chain"]), (&false.into(), &Value::Null));
            assert_says(&result["warnings"], "the server asked for no client certificate");
        }
    }
}

#[test]
fn early_hints_are_not_the_first_byte_on_any_version_of_http() {
    let built = Folder::new();
    let Some(program) = go_program("./quic", &built) else { return };
    for (http, flag) in [("1.1", "-tcp"), ("2", "-tcp"), ("3", "")] {
        let server = quic_go(&program, flag);
        let cell = format!("--kex X25519MLKEM768 --cipher aes128 --http {http}");
        let words = format!("run --target {} {cell} --samples 1", server.url("hints"));
        let result = &server.folder.results(&words)[0];
        assert!(number(result, "first_byte_ms/median") >= 300.0, "{result:#}");
    }
}
