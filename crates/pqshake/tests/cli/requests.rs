//! `--header`, `--method` and `--upload`: what servers receive, and that no header's value is kept.

use std::process::Stdio;

use crate::go::go_program;
use crate::outside;
use crate::servers::Server;
use crate::support::{Folder, PQSHAKE, Ran, Running, assert_says, number, results, rows, wait_until};

const TOKEN: &str = "s3cret-t0ken";

#[test]
fn an_api_gets_its_token_method_and_body_in_every_version_of_http() {
    for (flag, versions) in [("-tcp", "1.1,2"), ("", "3")] {
        let folder = Folder::new();
        let Some(peer) = go_program("./quic", &folder) else { return };
        folder.pqshake("certs new --sig ECDSA-P256 --out .").exits(0);
        // Longer than a TLS record, so that it takes several writes.
        let body = format!("{{\"text\": \"{}\"}}", Vec::from_iter((0..9000).map(|n| n.to_string())).concat());
        folder.write("body.json", &body);
        let server = Server::announced(folder.command(peer, flag), folder);
        let request = format!(
            "--http {versions} --cipher aes128 --method put --upload @body.json --header 'Authorization: Bearer {TOKEN}' \
             --header 'Host: api.example' --header 'user-agent: ours, and more'"
        );
        for command in ["run --kex X25519MLKEM768 --samples 2 --target", "load --connections 2 --duration 300ms"] {
            for result in server.folder.results(&format!("{command} {} {request}", server.url("api"))) {
                assert_eq!(rows(&[result], &["status", "failures", "method", "header/0"]), ["ok 0 PUT Authorization"]);
            }
        }
        let digest = hex::encode(openssl::sha::sha256(body.as_bytes()));
        let wanted = format!("PUT api.example [Bearer {TOKEN}] [ours, and more] {digest}");
        let log = server.folder.read("api.log");
        assert!(log.lines().count() > 4 && log.lines().all(|line| line == wanted), "{log}");
    }
}

#[test]
fn servers_that_load_starts_take_an_upload() {
    let Some((web, _)) = outside::web().zip(outside::apache()) else { return };
    let nginx = format!("nginx --server-binary {} --method POST,PUT,HEAD", web.join("bin/nginx").display());
    for server in ["builtin --http 1.1,2,3", "apache", &nginx] {
        for result in results(&format!("load --kex X25519 --upload 0B,2MB --duration 300ms --server {server}")) {
            assert!(result["status"] == "ok" && result["failures"] == 0, "{result:#}");
        }
    }
}

#[test]
fn a_header_adds_its_bytes_and_a_head_request_gets_no_body() {
    let words = "run --kex X25519 --sig Ed25519 --network memory --samples 1 --response 5kB";
    let [plain, changed] =
        ["", "--method HEAD --header 'Cookie: a=b'"].map(|flags| results(&format!("{words} {flags}")));
    let change = |side| number(&changed[0]["connection_bytes"], side) - number(&plain[0]["connection_bytes"], side);
    assert_eq!([change("client"), change("server")], ["Cookie: a=b\r\n".len() as f64 + 1.0, -5000.0]);
}

#[test]
fn no_headers_value_is_stored_or_shown_so_resuming_needs_it_again() {
    let server = Server::builtin("");
    let folder = &server.folder;
    folder.write("study.toml", format!("header = ['Cookie: {TOKEN}']"));
    let header = format!("--header 'Authorization: {TOKEN}' '--header=X-Key: {TOKEN}'");
    let run = format!("run --kex X25519 --samples 2 --target {}", server.url(""));
    let load = format!("load {} --duration 300ms {header}", server.url(""));
    for (out, words) in [format!("{run} {header}"), format!("{run} study.toml"), load].iter().enumerate() {
        let ran = folder.pqshake(&format!("{words} --format json --out {out}")).exits(0);
        let stored = std::fs::read_dir(folder.path(out.to_string())).unwrap();
        let stored = stored.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        assert!(stored.chain([ran.out, ran.err]).all(|text| !text.contains(TOKEN)), "{words}");
    }
    assert_says(folder.read("0/report.html"), "Authorization: (hidden)");

    let long = format!("run --kex X25519 --samples 40 --rtt 100ms --sequential {header} --out long");
    let running = Running(folder.command(PQSHAKE, &long).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_until(|| {
        std::fs::read_to_string(folder.path("long/results.jsonl")).is_ok_and(|text| text.contains("\"trial\""))
    });
    drop(running);
    assert_says(folder.refusal("run --resume --out long"), "headers were not stored; repeat the command");
    assert_eq!(rows(&folder.results(&format!("{long} --resume")), &["status", "failures"]), ["ok 0"]);
}

#[test]
fn a_capture_which_holds_its_own_keys_gets_filler_for_a_headers_value() {
    let (Some(tshark), folder) = (outside::program("tshark"), Folder::new()) else { return };
    folder.results("explain --header 'Authorization: s3cret' --pcap c.pcapng");
    let mut read = folder.command(tshark, "-r c.pcapng -Y http.request -T fields -e http.authorization");
    assert_eq!(Ran::of(&mut read).exits(0).out, "xxxxxx\n");
}

#[test]
fn a_header_with_a_line_break_is_refused_and_not_repeated() {
    let refusal = Folder::new().refusal(&format!("load localhost:1 --header 'A: {TOKEN}\r\nB: c'"));
    assert!(refusal.contains("--header: a header cannot hold a line break") && !refusal.contains(TOKEN), "{refusal}");
}
