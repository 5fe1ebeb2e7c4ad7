//! Each implementation that this CPU can run makes the first record of its known-answer test (KAT), byte for byte.

mod long_keys;
mod records;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::MetadataCommand;
use sha2::{Digest, Sha256};

pub(super) use records::fill_if_seeded;
use records::{SignedMessage, kem_record, signature_record};

use super::{faest, frodo, liboqs, sqisign};
use crate::{BUILT_IN, Implementation, Kem};

/// The folder of a crate that the manifest, relative to this crate, depends on.
fn folder(manifest: &str, name: &str) -> PathBuf {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join(manifest);
    let metadata = MetadataCommand::new().manifest_path(manifest).other_options(["--locked".into()]).exec().unwrap();
    metadata.packages.iter().find(|package| package.name == name).unwrap().manifest_path.with_file_name("").into()
}

static LIBOQS: LazyLock<PathBuf> = LazyLock::new(|| folder("sources/Cargo.toml", "oqs-sys"));

/// The SHA-256 digest of the first record of one of liboqs's algorithms. `kind` is `kem` or `sig`.
fn liboqs_digest(kind: &str, name: &str) -> String {
    let file = LIBOQS.join(format!("liboqs/tests/KATs/{kind}/kats.json"));
    let digests: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    digests[name]["single"].as_str().unwrap().into()
}

fn digest(record: &str) -> String {
    hex::encode(Sha256::digest(record))
}

/// The catalogue's names that begin with `prefix`, of which there must be `count`.
fn family(prefix: &str, count: usize) -> Vec<&'static str> {
    let names = BUILT_IN.algorithms().map(|algorithm| algorithm.about().name.as_str());
    let names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
    assert_eq!(names.len(), count, "{names:?}");
    names
}

/// Checks that the portable code is among the implementations, and the AVX2 code if this CPU can run it.
fn both<T: ?Sized>(all: Vec<Implementation<T>>) -> Vec<Implementation<T>> {
    assert_eq!(all.len(), if cfg!(target_arch = "x86_64") && super::cpu::has_simd() { 2 } else { 1 });
    all
}

fn check_kem(name: &str, all: Vec<Implementation<dyn Kem>>, expected: &str) {
    for code in both(all) {
        assert_eq!(digest(&kem_record(name, &*code.scheme)), expected, "{name}, {}", code.info.name);
    }
}

fn check_liboqs_kems(prefix: &str, count: usize) {
    for name in family(prefix, count) {
        check_kem(name, liboqs::kems(name), &liboqs_digest("kem", name));
    }
}

fn check_liboqs_signatures(prefix: &str, count: usize, layout: SignedMessage) {
    for name in family(prefix, count) {
        let expected = liboqs_digest("sig", &name.replace("UOV", "OV"));
        for code in both(liboqs::signatures(name)) {
            assert_eq!(digest(&signature_record(name, &*code.scheme, layout)), expected, "{name}, {}", code.info.name);
        }
    }
}

#[test]
fn bike_gives_the_answers_of_liboqs() {
    check_liboqs_kems("BIKE", 3);
}

#[test]
fn ntru_prime_gives_the_answers_of_liboqs() {
    check_liboqs_kems("sntrup", 1);
}

#[test]
fn classic_mceliece_gives_the_answers_of_liboqs() {
    check_liboqs_kems("Classic-McEliece", 3);
}

/// No crate holds the answers of the salted FrodoKEM. These digests are those that liboqs 0.16.0 expects.
#[test]
fn frodo_gives_the_answers_of_liboqs() {
    let digests = [
        "8ce8c56597888db8bebc27854a48444c504bdecf80599e11d03372f582adb900",
        "ceaa59032f4faa06a9d0040802282a391a3e6d91ffb17ce960eab7e988232299",
        "b0a421f4a94706bb1b124cc7d8acaffe194731f6c3d76a378c078749626fe47d",
        "4699638b07d1831a4c90719c8c5a2112d48fedc8a997ee2f2b52038fc1dde6f2",
        "181fd24bb8f6b0ceb753f377e84ef8c6c376ac195ea0e6de432f20a89048527a",
        "d0c10bc93644a079e22dfe0d96870f0c009c19ce602def4abc70c9fbc3546820",
    ];
    for (name, expected) in family("FrodoKEM", digests.len()).into_iter().zip(digests) {
        check_kem(name, frodo::kems(name), expected);
    }
}

/// The crate of liboqs 0.7.1 leaves its answers out. These digests are those that its repository holds.
#[test]
fn the_hqc_of_round_3_gives_the_answers_of_liboqs() {
    let digests = [
        "b9d10eda065c8ff31d40b929ad7f742889544363aa031096850009a882d9d827",
        "e0aaabf79ac558dc9d5e79a8abe88c313ecad1e55956de323f8811c81d0c0779",
        "4a5bc02661794464576dc2742636bd6123a3c0fde9dd0b52d9703866beae2f32",
    ];
    for (name, expected) in family("HQC-RMRS", digests.len()).into_iter().zip(digests) {
        check_kem(name, liboqs::kems(name), expected);
    }
}

#[test]
fn two_threads_can_encapsulate_with_the_hqc_of_round_3_at_once() {
    let kem = liboqs::kems("HQC-RMRS-128").pop().unwrap().scheme;
    let exchange = || {
        let key = kem.generate().unwrap();
        for _ in 0..500 {
            let made = kem.encapsulate(key.public_key()).unwrap();
            assert_eq!(key.decapsulate(&made.ciphertext), Ok(made.secret));
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(exchange);
        exchange();
    });
}

#[test]
fn mayo_gives_the_answers_of_liboqs() {
    check_liboqs_signatures("MAYO", 4, SignedMessage::SignatureFirst);
}

#[test]
fn uov_gives_the_answers_of_liboqs() {
    check_liboqs_signatures("UOV", 4, SignedMessage::MessageFirst);
}

#[test]
fn faest_gives_the_answers_of_its_submission() {
    let data = folder("Cargo.toml", "faest").join("tests/data");
    for name in family("FAEST", 12) {
        let set = name.to_lowercase().replace('-', "_");
        let file = fs::read_to_string(data.join(format!("reduced_PQCsignKAT_{set}.rsp"))).unwrap();
        let record = signature_record(name, &*faest::signatures(name)[0].scheme, SignedMessage::MessageFirst);
        assert!(file.trim_end().ends_with(record.trim_end()), "{name}");
    }
}

/// No crate holds this KAT file. The digest is of the record that a firmware test of the submission's C code expects.
#[test]
fn sqisign_gives_the_answer_of_its_submission() {
    const DIGEST: &str = "594fa002bbf5cf84a56fee8bb5c71053bc8d29332a047718bda1417be00e429b";
    let name = family("SQIsign", 1)[0];
    let check = || {
        let record = signature_record(name, &*sqisign::signatures(name)[0].scheme, SignedMessage::SignatureFirst);
        assert_eq!(digest(&record), DIGEST);
    };
    check();
    sqisign_verify::fp::force_portable_arithmetic();
    check();
    sqisign_verify::fp::force_auto_arithmetic();
}
