//! Encrypted Client Hello, as GREASE and for real, between our stacks and with OpenSSL's commands.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::openssl_lab::{LOCALHOST, Lab, P256};
use crate::outside;
use crate::support::{Folder, PQSHAKE, Ran, Running, assert_says, number, results, rows};

const QUICK: &str = "--kex X25519 --network memory --samples 1";

#[test]
fn both_clients_send_grease_and_real_ech_in_every_kind_of_handshake_and_only_openssl_accepts_it() {
    let words = "--client-stack openssl,rustls --server-stack openssl --handshake full,resumed,retry,early";
    for three in results(&format!("run {QUICK} {words} --ech off,grease,on")).chunks(3) {
        assert_eq!(rows(three, &["ech", "status"]), ["off ok", "grease ok", "on ok"], "{three:#?}");
        let bytes = |index: usize| number(&three[index], "bytes/client");
        assert!(bytes(1) > bytes(0) + 150.0 && bytes(2) > bytes(0) + 150.0, "{three:#?}");
    }
    let on_rustls = results(&format!("run {QUICK} --transport tcp,quic --ech grease,on"));
    assert_eq!(rows(&on_rustls, &["status"]), ["ok", "unsupported", "ok", "unsupported"]);
    assert_says(&on_rustls[1]["reason"], "rustls has ECH only as a client");
}

#[test]
fn it_replaces_a_browsers_grease_or_leaves_it_out() {
    let results =
        results(&format!("run {QUICK} --offer chrome,firefox --client-stack openssl,rustls --ech off,grease,on"));
    assert_eq!(rows(&results, &["status"]), ["ok"; 12], "{results:#?}");
    assert_eq!(number(&results[1], "bytes/client") - number(&results[0], "bytes/client"), 4.0 + 218.0);
    // Without the flag, a stack may send padding in place of the GREASE, so the result claims neither.
    assert_eq!(
        rows(&crate::support::results(&format!("run {QUICK} --offer single,chrome")), &["ech"]),
        ["off", "null"]
    );
}

#[test]
fn memory_and_load_take_it_too() {
    let memory = results("memory --kex X25519 --ech on --samples 1");
    let load = results("load --kex X25519 --server builtin --ech on --duration 300ms");
    assert_eq!(rows(&[memory, load].concat(), &["ech", "status"]), ["on ok"; 2]);
}

#[test]
fn a_server_is_refused_grease() {
    assert_says(Folder::new().refusal("serve --ech grease"), "only a client sends GREASE");
}

#[test]
fn openssls_client_encrypts_its_hello_for_our_server() {
    let Some(lab) = Lab::new() else { return };
    let mut command = lab.folder.command(PQSHAKE, "serve --ech on --listen 127.0.0.1:0 --out .");
    let mut server = Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    let mut said = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let config = said.find_map(|line| Some(line.split_once("--ech-config ")?.1.to_owned())).unwrap();
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = url.trim_start_matches("https://").trim_end_matches('/');
    let words = format!("s_client -connect {address} -servername localhost -CAfile ca.pem -ech_config_list {config}");
    assert_says(lab.openssl(&words), "ECH: success");
}

#[test]
fn our_clients_encrypt_theirs_for_openssls_server_and_a_stale_configuration_is_named() {
    let Some(lab) = Lab::new() else { return };
    lab.authority("root", P256, None);
    lab.leaf("site", &format!("{P256} {LOCALHOST}"), "root");
    for name in ["current", "stale"] {
        lab.openssl(&format!("ech -public_name public.example -out {name}.ech"));
    }
    let server = lab.serve("site", "-ech_key current.ech");
    for stack in ["openssl", "rustls"] {
        let words = format!("--target localhost:{} --ca root.pem --stack {stack} --ech on --ech-config", server.port);
        assert_eq!(lab.measure(&format!("{words} current.ech"))["ech"], "on");
        // The command that advice gives repeats the configuration, and leaves the header's value to the user.
        let run = format!("run --kex X25519MLKEM768 --samples 1 {words} current.ech --header 'A: b' --out {stack}");
        lab.folder.results(&run);
        lab.folder.write("ours.toml", "max-overhead = '10%'");
        let advice = lab.folder.pqshake(&format!("advise {stack} --policy ours.toml")).out;
        assert!(advice.contains("--header 'A: VALUE'") && advice.contains("--ech on --ech-config "), "{advice}");
        assert_says(lab.failure(&format!("{words} stale.ech")), "the server did not accept ECH");
        assert_says(lab.folder.refusal(&format!("run {words} root.pem")), "this is no ECHConfigList");
    }
}

#[test]
fn tshark_sees_only_the_public_name_and_decrypts_the_rest_with_the_captures_keys() {
    let (Some(tshark), folder) = (outside::program("tshark"), Folder::new()) else { return };
    folder.results("explain --ech on --rtt 100ms --pcap c.pcapng");
    let read = |filter: &str, field: &str| {
        Ran::of(&mut folder.command(tshark, &format!("-r c.pcapng -Y {filter} -T fields -e {field}"))).exits(0).out
    };
    assert_eq!(read("tls.handshake.extension.type==65037", "tls.handshake.extensions_server_name"), "public.example\n");
    assert_eq!(read("http.response", "http.response.code"), "200\n");
}
