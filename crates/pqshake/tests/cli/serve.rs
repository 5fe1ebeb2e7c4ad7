//! `serve`, with curl and with clients that mean no good.

use std::io::Write;
use std::net::TcpStream;

use crate::outside;
use crate::servers::Server;
use crate::support::{Folder, PQSHAKE, Ran, assert_says, every_stack, number};

#[test]
fn curl_fetches_and_posts_over_one_connection_from_every_stack() {
    let Some(web) = outside::web() else { return };
    for stack in every_stack().split(',') {
        let server = Server::builtin(&format!("--stack {stack} --sig ML-DSA-65 --response 5kB"));
        server.folder.write("upload", vec![0; 200_000]);
        let (url, shown) = (format!("https://localhost:{}", server.port), "'%{size_download} %{num_connects},'");
        let each = format!("-sS --cacert ca.pem --curves X25519MLKEM768 -w {shown} -o /dev/null");
        let words = format!("{each} {url}/ --next {each} {url}/20MB --next {each} --data-binary @upload {url}/7");
        let ran = Ran::of(&mut server.folder.command(web.join("bin/curl"), &words)).exits(0);
        assert_eq!(ran.out, "5000 1,20000000 0,7 0,", "{stack}");
    }
}

#[test]
fn it_serves_on_after_garbage_and_more_idle_clients_than_it_has_descriptors() {
    let folder = Folder::new();
    let script = format!("-c 'ulimit -n 64; exec \"$0\" serve --out . --threads 1 --listen 127.0.0.1:0' {PQSHAKE}");
    let server = Server::announced(folder.command("sh", &script), folder);
    let connect = || TcpStream::connect(("127.0.0.1", server.port)).unwrap();
    for garbage in [&b"GET / HTTP/1.1\r\n\r\n"[..], &[22, 3, 1, 255, 255, 1], &[22; 70_000], &[0; 9]] {
        let _ = connect().write_all(garbage);
    }
    let _idle: Vec<_> = (0..200).map(|_| connect()).collect();
    let result = &server.folder.results(&format!("load {} --rate 20 --duration 500ms", server.url("")))[0];
    assert_eq!(number(result, "handshakes"), 10.0);
}

#[test]
fn it_listens_on_loopback_by_default_and_refuses_a_port_in_use() {
    let server = Server::builtin("");
    assert_says(server.folder.pqshake("serve --help").out, "[default: 127.0.0.1:4433]");
    assert_says(server.folder.refusal(&format!("serve --listen 127.0.0.1:{}", server.port)), "give another address");
    assert_says(server.folder.refusal("serve --sig Ed25519,ML-DSA-44"), "serve is one server");
    let ran =
        server.folder.pqshake("serve --listen 127.0.0.1:0 --cert chain.pem --key key.pem --duration 1ms").exits(0);
    assert_says(ran.err, "served: 0 handshakes");
}
