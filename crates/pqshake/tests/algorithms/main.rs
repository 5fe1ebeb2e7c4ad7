//! Tests of every algorithm in the catalogue. They start no worker, so they also run under an emulator.

mod acvp;
mod boundary;
mod client;
mod handshakes;
mod linking;
#[allow(dead_code, reason = "the tests of the command use the rest")]
#[path = "../cli/outside.rs"]
mod outside;
mod pipes;
mod published;
mod schemes;
mod stacks;

use pqshake_catalogue::{Catalogue, Sig};
use pqshake_tls::Stack;

fn openssl() -> &'static dyn Stack {
    pqshake_tls::stack("openssl").unwrap()
}

/// Those that take a good part of a second to sign have tests of their own, which can be left out.
fn signatures(slow: bool) -> impl Iterator<Item = Sig> {
    Catalogue::builtin().signatures.into_iter().filter(move |sig| (sig.about.rough_cost_us > 200_000) == slow)
}

fn flipped(bytes: &[u8], index: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[index] ^= 0x10;
    bytes
}
