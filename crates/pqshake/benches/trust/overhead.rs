//! pqshake's time for a handshake in memory, against a loop that only calls OpenSSL.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::time::Instant;

use openssl::ssl::{
    Ssl, SslContext, SslFiletype, SslMethod, SslMode, SslSessionCacheMode, SslStream, SslVerifyMode, SslVersion,
};
use pqshake_results::stats::{Round, compare, median};

use crate::support::{Folder, number};

const TURNS: u32 = 60;
const SAMPLES: usize = 200;

pub fn against_a_bare_loop() {
    println!("Handshake time in memory over that of a bare loop, in {TURNS} alternating turns (target: 1.05)");
    for (kex, sig) in [("X25519", "ecdsa_secp256r1_sha256"), ("X25519MLKEM768", "mldsa65")] {
        let folder = Folder::new();
        folder.pqshake(&format!("certs new --sig {sig} --out .")).exits(0);
        let contexts = contexts(&folder, kex, sig);
        let (mut bare, mut measured) = (Vec::new(), Vec::new());
        for turn in 0..TURNS {
            let round = |ms| Round { number: turn, repeat: 0, values: vec![ms] };
            bare.push(round(median((0..SAMPLES).map(|_| handshake_ms(&contexts))).unwrap()));
            let results = folder.results(&format!("run --kex {kex} --sig {sig} --network memory --samples {SAMPLES}"));
            measured.push(round(number(&results[0], "handshake_ms/median")));
        }
        let compared = compare(&measured, &bare).unwrap();
        println!("  {kex} + {sig}: {:.3}, interval {:.3?}", compared.ratio, compared.ratio_ci.unwrap());
    }
}

/// The client's and the server's, with pqshake's default settings.
fn contexts(folder: &Folder, kex: &str, sig: &str) -> [SslContext; 2] {
    let [mut client, mut server] = [SslMethod::tls_client(), SslMethod::tls_server()].map(|method| {
        let mut builder = SslContext::builder(method).unwrap();
        builder.set_min_proto_version(Some(SslVersion::TLS1_3)).unwrap();
        builder.set_ciphersuites("TLS_AES_256_GCM_SHA384").unwrap();
        builder.set_groups_list(kex).and(builder.set_sigalgs_list(sig)).and(builder.set_num_tickets(1)).unwrap();
        builder.set_session_cache_mode(SslSessionCacheMode::OFF);
        builder.set_mode(SslMode::NO_AUTO_CHAIN);
        builder.set_read_ahead(true);
        builder
    });
    client.set_verify(SslVerifyMode::PEER);
    client.set_ca_file(folder.path("ca.pem")).and(client.verify_param_mut().set_host("localhost")).unwrap();
    server.set_certificate_chain_file(folder.path("chain.pem")).unwrap();
    server.set_private_key_file(folder.path("key.pem"), SslFiletype::PEM).unwrap();
    [client.build(), server.build()]
}

/// Until the client has sent Finished.
fn handshake_ms([client, server]: &[SslContext; 2]) -> f64 {
    let (up, down) = (RefCell::default(), RefCell::default());
    let start = Instant::now();
    let mut client = SslStream::new(Ssl::new(client).unwrap(), Pipes { incoming: &down, outgoing: &up }).unwrap();
    let mut server = SslStream::new(Ssl::new(server).unwrap(), Pipes { incoming: &up, outgoing: &down }).unwrap();
    assert!(client.connect().is_err() && server.accept().is_err(), "each waits for the other");
    client.connect().unwrap();
    let time = start.elapsed();
    server.accept().unwrap();
    time.as_secs_f64() * 1e3
}

struct Pipes<'a> {
    incoming: &'a RefCell<VecDeque<u8>>,
    outgoing: &'a RefCell<VecDeque<u8>>,
}

impl Read for Pipes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.incoming.borrow_mut().read(buffer)? {
            0 => Err(io::ErrorKind::WouldBlock.into()),
            length => Ok(length),
        }
    }
}

impl Write for Pipes<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outgoing.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
