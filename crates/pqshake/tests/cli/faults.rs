//! Servers that misbehave under load. Each gives counted errors with a plain cause.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};

use nix::sys::signal::Signal;
use socket2::{Domain, Socket, Type};

use crate::load::{is_steady, under_way};
use crate::outside;
use crate::servers::{Server, drain, mock, reset};
use crate::support::{Folder, PQSHAKE, Ran, assert_says, number};

const BRIEFLY: &str = "--insecure --rate 20 --duration 250ms --format json";

/// All five connections must fail, for this cause and with these words.
#[track_caller]
fn assert_fails(port: u16, words: &str, cause: &str, detail: &str) {
    let ran = Folder::new().pqshake(&format!("load 127.0.0.1:{port} {BRIEFLY} {words}")).exits(1);
    let result = &ran.results()[0];
    assert_eq!([number(result, "handshakes"), number(result, "failure_causes/0/count")], [0.0, 5.0], "{result:#}");
    assert_eq!(result["failure_causes"][0]["cause"], cause);
    assert!(result["handshakes_per_s"].is_null());
    assert_says(ran.err, detail);
}

#[test]
fn a_server_that_refuses_resets_stalls_or_sends_garbage_is_named_so() {
    let deaf = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    deaf.bind(&std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let port = deaf.local_addr().unwrap().as_socket().unwrap().port();
    assert_fails(port, "", "network", "connect phase: the connection was refused");
    assert_says(Folder::new().pqshake(&format!("run --target 127.0.0.1:{port}")).exits(1).err, "was refused");

    assert_fails(mock(reset), "", "network", "the server reset the connection");
    assert_fails(mock(drain), "--timeout 200ms", "timeout", "timed out after 200ms");
    let babbles = mock(|mut stream| drop((stream.write(b"HTTP/1.1 400 Bad Request\r\n\r\n"), drain(stream))));
    assert_fails(babbles, "", "protocol", "the server's answer is not TLS");
}

#[test]
fn an_nginx_with_only_tls_1_2_another_group_or_no_tickets_is_named_so() {
    let Some(web) = outside::web() else { return };
    let old = Server::nginx(&web, "ssl_protocols TLSv1.2;");
    assert_fails(old.port, "", "protocol", "does not speak TLS 1.3");

    let classical = Server::nginx(&web, "ssl_ecdh_curve X25519; ssl_conf_command NumTickets 0;");
    assert_fails(classical.port, "", "protocol", "shares no key exchange");
    assert_fails(
        classical.port,
        "--offer browser",
        "mismatch",
        "the group was x25519, and X25519MLKEM768 was asked for",
    );
    assert_fails(classical.port, "--kex X25519 --resumed 50%", "mismatch", "the server issued no ticket");

    let forgetful = Server::nginx(&web, "ssl_session_tickets off;");
    let ran =
        forgetful.folder.pqshake(&format!("load {} --resumed 50% --duration 300ms", forgetful.trusted())).exits(1);
    assert_says(ran.err, "the handshake was full, and resumed was asked for");
}

#[test]
fn a_path_that_drops_a_client_hello_of_two_segments_is_named_with_its_size() {
    let server = Server::builtin("--kex X25519MLKEM768,ML-KEM-1024");
    let upstream = server.port;
    let proxy = mock(move |mut client| {
        let mut hello = [0; 4096];
        let length = client.read(&mut hello).unwrap_or(0);
        if length > 1448 {
            return drain(client);
        }
        let mut server = TcpStream::connect(("127.0.0.1", upstream)).unwrap();
        let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        std::thread::spawn(move || drop((io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both))));
        let _ = (io::copy(&mut hello[..length].chain(client), &mut server), server.shutdown(Shutdown::Both));
    });
    assert_fails(proxy, "--kex ML-KEM-1024 --timeout 1s", "timeout", "B, 2 segments at an MTU of 1500");
    let passed = Folder::new().pqshake(&format!("load 127.0.0.1:{proxy} {BRIEFLY} --sig ECDSA-P256")).exits(0);
    assert_eq!(number(&passed.results()[0], "handshakes"), 5.0);
}

#[test]
fn a_server_that_dies_ends_the_run_early_with_the_results_so_far() {
    let server = Server::builtin("");
    let child = under_way(&server.folder, &format!("{} --rate 50 --duration 40s", server.url("")), is_steady);
    server.signal(Signal::SIGKILL);
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(1);
    let [done, failed] = ["handshakes", "failures"].map(|path| number(&ran.results()[0], path));
    assert!(done > 0.0 && failed >= 20.0 && done + failed < 2000.0, "{}", ran.out);
    assert_says(ran.err, "the server stopped answering");
}

#[test]
fn a_server_that_freezes_for_good_fails_the_cell() {
    let server = Server::builtin("");
    let words = format!("{} --connections 2 --duration 6s --timeout 5s", server.url(""));
    let child = under_way(&server.folder, &words, is_steady);
    server.signal(Signal::SIGSTOP);
    let ran = Ran::from(child.wait_with_output().unwrap());
    server.signal(Signal::SIGCONT);
    assert_says(ran.exits(1).err, "the server stopped answering");
}

#[test]
fn a_lack_of_descriptors_ports_or_cpu_is_named_as_the_clients_limit() {
    let (folder, port) = (Folder::new(), mock(drain));
    let words = "--insecure --connections 100 --duration 500ms --timeout 1s --format json";
    let script = format!("-c 'ulimit -n 40; exec \"$0\" load 127.0.0.1:{port} {words}' {PQSHAKE}");
    assert_says(Ran::of(&mut folder.command("sh", &script)).exits(1).err, "the client ran out of descriptors");

    let server = Server::builtin("");
    let ran = server.folder.pqshake(&format!("load {} --rate 10000k --duration 200ms", server.url(""))).exits(1);
    assert_says(ran.err, "the client's CPU could not start connections at this rate");

    let Some(unshare) = outside::program("unshare") else { return };
    let narrow = "ip link set lo up; echo 40000 40009 > /proc/sys/net/ipv4/ip_local_port_range";
    let script = format!("-rn sh -c '{narrow}; exec \"$0\" load --server builtin --kex X25519 {words}' {PQSHAKE}");
    assert_says(Ran::of(&mut folder.command(unshare, &script)).err, "the client ran out of ports");
}
