//! Machines with a private temporary folder, a full disk or few descriptors.

use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::DirBuilderExt;

use crate::outside;
use crate::servers::Server;
use crate::started::nginx;
use crate::support::{Folder, PQSHAKE, Ran, assert_says, numbers, rows, wait_until};

/// Runs pqshake in a shell that has done `first`.
fn after(folder: &Folder, first: &str, words: &str) -> Ran {
    Ran::of(folder.command("bash", "-c").arg(format!("{first}; exec \"$0\" {words}")).arg(PQSHAKE))
}

#[test]
fn nginx_and_apache_serve_their_page_although_tmpdir_is_private() {
    let (Some(web), Some(_), folder) = (outside::web(), outside::apache(), Folder::new()) else { return };
    fs::DirBuilder::new().mode(0o700).create(folder.path("private")).unwrap();
    for server in [nginx(&web), "--server apache".into()] {
        let words = format!("load {server} --kex X25519 --rate 20 --duration 300ms --format json");
        let results = after(&folder, "export TMPDIR=$PWD/private", &words).exits(0).results();
        assert_eq!(rows(&results, &["status", "failures"]), ["ok 0"]);
    }
}

#[test]
fn nginx_gets_room_for_as_many_connections_as_the_load_has() {
    let (Some(web), folder) = (outside::web(), Folder::new()) else { return };
    // In nginx's place, a script keeps the configuration and ends.
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = -V ] && exec {:?} -V\ncp nginx.conf {:?}\n",
        web.join("bin/nginx"),
        folder.path("")
    );
    folder.write("script", script);
    for (load, connections) in [("--connections 100", 8192), ("--connections 20000", 25_000), ("--rate 40000", 50_000)]
    {
        let words = format!("load --server nginx --server-binary ./nginx --kex X25519 {load}");
        after(&folder, "install script nginx", &words).exits(1);
        assert_says(folder.read("nginx.conf"), &format!("worker_connections {connections};"));
    }
}

#[test]
fn a_full_disk_leaves_no_empty_file_and_keeps_the_earlier_report() {
    let folder = crate::released::fixtures();
    let files = |name| fs::read_dir(folder.path(name)).unwrap().count();
    let full = "trap '' XFSZ; ulimit -f 1";
    assert_says(after(&folder, full, "report run").exits(1).err, "cannot write run/report.html");
    assert_eq!(files("run"), 1);

    folder.pqshake("report run").exits(0);
    let page = folder.read("run/report.html");
    after(&folder, full, "report run").exits(1);
    assert_says(after(&folder, full, "certs new --out run").err, "cannot write run/chain.pem");
    after(&folder, full, "explain --pcap run/handshake.pcapng").exits(2);
    assert_eq!((files("run"), folder.read("run/report.html")), (2, page));
}

#[test]
fn a_run_without_enough_descriptors_names_the_remedy_whichever_side_lacks_them() {
    let (folder, mut sides) = (Folder::new(), Vec::new());
    for limit in 6..30 {
        let ran = after(&folder, &format!("ulimit -n {limit}"), "run --kex X25519 --samples 2 --format json");
        if ran.status == Some(0) {
            assert_eq!(numbers(&ran.results(), "failures"), [0.0]);
            break;
        }
        assert_says(&ran.err, "raise `ulimit -n`");
        sides.extend(["client's", "server's"].into_iter().filter(|side| ran.err.contains(side)));
    }
    sides.dedup();
    assert_eq!(sides, ["client's", "server's"]);
}

#[test]
fn a_server_that_cannot_accept_says_so() {
    let folder = Folder::new();
    let script = "ulimit -n 20; exec \"$0\" serve --listen 127.0.0.1:0 --threads 1 --out . 2>log";
    let mut command = folder.command("bash", "-c");
    command.args([script, PQSHAKE]);
    let server = Server::announced(command, folder);
    let _open: Vec<_> = (0..30).map(|_| TcpStream::connect(("127.0.0.1", server.port)).unwrap()).collect();
    wait_until(|| server.folder.read("log").contains("raise `ulimit -n`"));
    assert_says(server.folder.read("log"), "warning: cannot accept a connection: Too many open files");

    let Some(web) = outside::web() else { return };
    server.folder.write("script", format!("#!/bin/sh\nulimit -n 30\nexec {:?} \"$@\"\n", web.join("bin/nginx")));
    // Without an RTT, nginx can finish connections as fast as it accepts them, and never has many open.
    let words = "load --server nginx --server-binary ./nginx --kex X25519 --connections 60 --rtt 100ms \
                 --duration 300ms --format json";
    let results = after(&server.folder, "install script nginx", words).results();
    assert_says(&results[0]["warnings"], "the server logged: accept4() failed (24: Too many open files)");
}
