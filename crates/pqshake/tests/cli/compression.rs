//! Certificate compression, with other programs as the server and as the client, and with servers that abuse it.

use std::io::Write;
use std::sync::Arc;

use rustls::compress::{CertCompressor, CompressionFailed, CompressionLevel, ZLIB_COMPRESSOR};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{CertificateCompressionAlgorithm, ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use crate::servers::{Server, mock};
use crate::support::{Folder, Ran, assert_says, number, numbers, results, rows};
use crate::{browser, outside};

/// A smaller flight may take one record fewer.
const RECORD_FRAMING_BYTES: f64 = 22.0;
const CHAIN: &str = "--kex X25519 --like web --sig ML-DSA-44";

fn saved_bytes(result: &Value) -> Option<f64> {
    result["messages"].as_array().unwrap().iter().find_map(|message| message["saved_bytes"].as_f64())
}

#[test]
fn each_algorithm_saves_what_it_says_between_any_two_stacks_and_on_quic() {
    for words in ["--client-stack openssl,rustls --server-stack openssl,rustls", "--transport quic"] {
        let results =
            results(&format!("run {CHAIN} --compress none,zlib,brotli,zstd --network memory --samples 1 {words}"));
        for four in results.chunks(4) {
            assert_eq!(rows(four, &["compress", "status"]), ["none ok", "zlib ok", "brotli ok", "zstd ok"]);
            assert_eq!(saved_bytes(&four[0]), None);
            for result in &four[1..] {
                let saved = number(&four[0], "bytes/server") - number(result, "bytes/server");
                assert!(
                    (saved - saved_bytes(result).unwrap()).abs() <= RECORD_FRAMING_BYTES
                        && (300.0..1500.0).contains(&saved),
                    "{result:#}"
                );
            }
        }
    }
}

#[test]
fn explain_memory_and_load_take_it_too() {
    let folder = Folder::new();
    let page = folder.pqshake(&format!("explain {CHAIN} --compress zstd --network memory")).exits(0).out;
    for words in ["CompressedCertificate", "B compressed with zstd", "compression makes the Certificate message"] {
        assert_says(&page, words);
    }
    let memory = folder.results(&format!("memory {CHAIN} --compress none,brotli --samples 1"));
    assert!(number(&memory[1], "client/heap_total_bytes") > number(&memory[0], "client/heap_total_bytes") + 10_000.0);
    let load = folder.results(&format!("load {CHAIN} --server builtin --compress none,zlib --duration 300ms"));
    assert!(number(&load[1], "bytes/server") < number(&load[0], "bytes/server") - 300.0, "{load:#?}");
}

#[test]
fn what_a_stack_lacks_is_unsupported_and_the_run_goes_on() {
    let results =
        results(&format!("run {CHAIN} --compress zlib --ocsp --stack openssl,rustls --network memory --samples 1"));
    assert_eq!(rows(&results, &["status"]), ["unsupported", "ok"]);
    assert_says(&results[0]["reason"], "OpenSSL leaves the OCSP response out");
    if cfg!(feature = "wolfssl") {
        let words = "run --kex X25519 --stack wolfssl --network memory --samples 1";
        for (flag, feature) in
            [("--compress none,zlib", "compression"), ("--ocsp=false,true", "OCSP"), ("--ech off,grease", "ECH")]
        {
            let results = crate::support::results(&format!("{words} {flag}"));
            assert_eq!(rows(&results, &["status"]), ["ok", "unsupported"]);
            assert_says(&results[1]["reason"], feature);
        }
    }
}

#[test]
fn chromium_takes_a_compressed_certificate_with_its_staple() {
    let Some(chromium) = outside::program("chromium") else { return };
    for words in ["--stack rustls --ocsp", "--stack openssl"] {
        let server = Server::builtin(&format!("--like web --sig ML-DSA-44 --compress brotli --response 7B {words}"));
        let (page, events) = browser::visit(chromium, &server);
        assert_says(page, ">.......<");
        let is_compressed = |event: &Value| event["params"]["type"] == 25 && event["params"]["bytes"].is_string();
        assert!(events.iter().any(is_compressed), "{words}");
        let has_a_staple = |event: &Value| event["params"]["stapled_ocsp_response"].is_string();
        assert_eq!(events.iter().any(has_a_staple), words.contains("--ocsp"));
    }
}

#[test]
fn tshark_decodes_a_compressed_certificate_and_its_staple() {
    let (Some(tshark), folder) = (outside::program("tshark"), Folder::new()) else { return };
    folder.results(&format!("explain {CHAIN} --stack rustls --compress brotli --ocsp --rtt 100ms --pcap c.pcapng"));
    let fields = "-e tls.compress_certificate.algorithm -e x509ce.dNSName -e ocsp.responseStatus";
    let read =
        Ran::of(&mut folder.command(tshark, &format!("-r c.pcapng -Y tls.handshake.type==25 -T fields {fields}")));
    assert_eq!(read.exits(0).out.trim(), "2\tlocalhost,www.example.com,example.com\t0");
}

#[test]
fn both_clients_take_each_algorithm_from_tlslite_ng() {
    let Some(tlslite) = outside::tlslite() else { return };
    let server = Server::tlslite(&tlslite);
    let words = format!("run --kex X25519 --target {} --stack openssl,rustls --samples 1", server.trusted());
    for four in server.folder.results(&format!("{words} --compress none,zlib,brotli,zstd")).chunks(4) {
        let bytes = numbers(four, "bytes/server");
        assert!(bytes[1..].iter().all(|compressed| *compressed < bytes[0] - 300.0), "{four:#?}");
    }
    // Chrome offers Brotli unasked, and the result then says what the server did.
    assert_eq!(rows(&server.folder.results(&format!("{words} --offer chrome")), &["compress"]), ["brotli"; 2]);
}

#[test]
fn compression_is_reported_though_the_signature_arrives_in_a_later_read() {
    let server = Server::builtin("--sig ML-DSA-87 --compress brotli --transport tcp,quic --cipher aes128");
    let target = format!("--target {} --transport tcp,quic --offer chrome --sig ML-DSA-87", server.trusted());
    let results = server.folder.results(&format!("run --kex X25519MLKEM768 {target} --samples 1"));
    assert_eq!(rows(&results, &["compress"]), ["brotli"; 2]);
    let probe = server.folder.results(&format!("probe {}", server.trusted()));
    assert_eq!(probe[0]["clients"][0]["compress"], "brotli");
}

#[test]
fn a_target_that_does_not_compress_as_asked_fails() {
    let server = Server::builtin("--compress zstd");
    let ran =
        server.folder.pqshake(&format!("run --kex X25519 --target {} --compress zlib", server.trusted())).exits(1);
    assert_says(ran.err, "the certificate compression was none, and zlib was asked for");
}

/// Sends what expands to far more than the length that the message states.
#[derive(Debug)]
struct Understating;

impl CertCompressor for Understating {
    fn compress(&self, _: Vec<u8>, level: CompressionLevel) -> Result<Vec<u8>, CompressionFailed> {
        ZLIB_COMPRESSOR.compress(vec![0; 5 << 20], level)
    }

    fn algorithm(&self) -> CertificateCompressionAlgorithm {
        CertificateCompressionAlgorithm::Zlib
    }
}

#[test]
fn a_certificate_that_expands_past_the_limit_or_past_its_stated_length_is_refused_with_its_cause() {
    let folder = Folder::new();
    folder.pqshake("certs new --sig Ed25519 --out .").exits(0);
    for (compressor, filler_bytes, cause) in [
        (ZLIB_COMPRESSOR, 5 << 20, "would expand past"),
        (&Understating, 1, "expand to another length than they state"),
    ] {
        let chain =
            vec![CertificateDer::from_pem_file(folder.path("chain.pem")).unwrap(), vec![0; filler_bytes].into()];
        let key = PrivateKeyDer::from_pem_file(folder.path("key.pem")).unwrap();
        let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let mut config = builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap();
        config.cert_compressors = vec![compressor];
        let config = Arc::new(config);
        let port = mock(move |stream| {
            drop(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream).write(b"."))
        });
        let words =
            format!("run --kex X25519 --target localhost:{port} --insecure --compress zlib --stack openssl,rustls");
        for result in folder.pqshake(&format!("{words} --format json")).exits(1).results() {
            assert_says(&result["reason"], cause);
        }
    }
}
