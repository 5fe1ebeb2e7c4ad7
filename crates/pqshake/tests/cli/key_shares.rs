//! `load --reuse-shares`, as the server sees it.

use std::collections::HashSet;
use std::io::Read;
use std::net::TcpListener;
use std::process::Stdio;

use tls_parser::{TlsExtension, parse_tls_extensions, parse_tls_handshake_client_hello};

use crate::outside;
use crate::peer::accept;
use crate::servers::Server;
use crate::support::{Folder, PQSHAKE, Running, assert_says, number, rows};

/// How many different randoms and key shares the first three ClientHellos of a load test have.
fn distinct_in_three_hellos(flags: &str) -> [usize; 2] {
    let (folder, listener) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let words = format!("load {} --insecure --connections 1 --duration 1min {flags}", listener.local_addr().unwrap());
    let _load = Running(folder.command(PQSHAKE, &words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let (mut randoms, mut shares, mut hellos) = (HashSet::new(), HashSet::new(), 0);
    while hellos < 3 {
        let (mut stream, mut header) = (accept(&listener), [0; 5]);
        // The first connection only shows that the address answers.
        if stream.read_exact(&mut header).is_err() {
            continue;
        }
        let mut message = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
        stream.read_exact(&mut message).unwrap();
        let hello = parse_tls_handshake_client_hello(&message[4..]).unwrap().1;
        randoms.insert(hello.random.to_vec());
        for extension in parse_tls_extensions(hello.ext.unwrap()).unwrap().1 {
            if let TlsExtension::KeyShare(share) = extension {
                shares.insert(share.to_vec());
            }
        }
        hellos += 1;
    }
    [randoms.len(), shares.len()]
}

#[test]
fn a_key_share_is_sent_again_only_if_that_was_asked_for() {
    assert_eq!(distinct_in_three_hellos(""), [3, 3]);
    assert_eq!(distinct_in_three_hellos("--reuse-shares"), [3, 1]);
}

#[test]
fn nginx_makes_full_handshakes_of_the_same_size_with_a_reused_share_and_the_result_is_labelled() {
    let Some(web) = outside::web() else { return };
    let nginx = Server::nginx(&web, "access_log access.log tls; ssl_ecdh_curve X25519MLKEM768:secp384r1;");
    let words =
        format!("load {} --kex X25519MLKEM768,P-384 --reuse-shares=false,true --rate 20 --duration 1s", nginx.url(""));
    let results = nginx.folder.results(&format!("{words} --out o"));
    let wanted = ["X25519MLKEM768 false 0", "P-384 false 0", "X25519MLKEM768 true 0", "P-384 true 0"];
    assert_eq!(rows(&results, &["kex", "reuse_shares", "failures"]), wanted);
    let full = nginx.folder.read("access.log").lines().filter(|line| line.ends_with(" .")).count();
    assert_eq!(full as f64, results.iter().map(|result| number(result, "handshakes")).sum::<f64>());
    for (new, reused) in results.iter().zip(&results[2..]) {
        assert_eq!(new["bytes"]["client"], reused["bytes"]["client"]);
        assert!(!new["warnings"].to_string().contains("--reuse-shares"));
        assert_says(&reused["warnings"], "every connection sent the same key share");
    }
    assert_says(nginx.folder.pqshake("report o").exits(0).out, "key share reused");
}

#[test]
fn another_library_than_rustls_says_that_it_cannot_reuse_a_share() {
    let words = "load --server builtin --stack rustls,openssl --kex X25519 --reuse-shares --rate 20 --duration 0.2s";
    let results = Folder::new().results(words);
    assert_eq!(rows(&results, &["status"]), ["ok", "unsupported"]);
    assert_says(&results[1]["reason"], "openssl cannot reuse a key share; add --client-stack rustls");
}
