//! Servers that fail some of their connections, whatever the load.

use std::net::TcpStream;

use crate::servers::{Server, drain, reset};
use crate::support::{assert_says, number, rows};

/// The built-in server, which loses the connections that `is_lost` picks by their number to `lose`.
fn losing(is_lost: fn(u64) -> bool, lose: fn(TcpStream)) -> Server {
    Server::builtin("").behind(move |number, client| {
        if is_lost(number) {
            lose(client);
            return None;
        }
        Some(client)
    })
}

#[test]
fn one_failure_in_ten_is_counted_as_one_in_ten_even_if_it_is_the_first() {
    let server = losing(|number| number % 10 == 0, reset);
    for (samples, expected) in [(30, "ok 27 3"), (400, "ok 360 40")] {
        let results = server.folder.results(&format!("run --target {} --samples {samples}", server.trusted()));
        assert_eq!(rows(&results, &["status", "samples", "failures"]), [expected]);
    }
}

#[test]
fn a_failed_attempt_to_fetch_a_ticket_is_not_counted() {
    // Connection 0 is the warm-up and 1 a sample. 2 is a sample that loses its ticket, and 3 and 4 try to replace it.
    let server = losing(|number| (2..=4).contains(&number), reset);
    let results = server.folder.results(&format!("run --target {} --handshake resumed --samples 10", server.trusted()));
    assert_eq!(rows(&results, &["status", "samples", "failures"]), ["ok 9 1"]);
}

#[test]
fn a_first_connection_that_times_out_ends_neither_a_run_nor_a_load() {
    for command in ["run --samples 5 --target", "load --duration 600ms"] {
        let server = losing(|number| number == 0, drain);
        let results = server.folder.results(&format!("{command} {} --timeout 3s", server.trusted()));
        assert!(number(&results[0], "handshakes_per_s") > 0.0, "{command}");
    }
}
