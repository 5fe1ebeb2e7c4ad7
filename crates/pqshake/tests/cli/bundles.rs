//! PKCS#7 and PKCS#12 bundles and encrypted keys, as OpenSSL's commands write them, and their passphrases.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::openssl_lab::{LOCALHOST, Lab, P256};
use crate::outside;
use crate::support::{PQSHAKE, Ran, Running, assert_says, rows};

const PASSPHRASE: &str = "sésame 0pen";
const LOCKED: &str = "-passout file:passphrase.txt";
const EXPORT: &str = "pkcs12 -export -in leaf.pem -inkey leaf.key -certfile issuers.pem";

/// A chain of three, with its key also in `locked.key`. An RSA leaf makes every handshake as long as any other.
fn lab() -> Option<Lab> {
    let lab = Lab::new()?;
    lab.authority("root", P256, None);
    lab.authority("ca", P256, Some("root"));
    lab.leaf("leaf", &format!("rsa:2048 {LOCALHOST}"), "ca");
    lab.folder.write("issuers.pem", lab.folder.read("root.pem") + &lab.folder.read("ca.pem"));
    lab.folder.write("passphrase.txt", format!("{PASSPHRASE}\n"));
    lab.openssl(&format!("pkey -in leaf.key -aes256 {LOCKED} -out locked.key"));
    Some(lab)
}

fn chain_and_bytes(result: &Value) -> Value {
    json!([result["chain"]["tiers"], result["chain"]["intermediates"], result["bytes"]])
}

#[test]
fn every_kind_of_bundle_and_encrypted_key_gives_the_same_chain_as_plain_pem() {
    let Some(lab) = lab() else { return };
    let seven = "crl2pkcs7 -nocrl -certfile issuers.pem -certfile leaf.pem";
    let signed = "cms -sign -in passphrase.txt -signer leaf.pem -inkey leaf.key -certfile issuers.pem -nodetach";
    for words in [
        format!("{seven} -out pem.p7b"),
        format!("{seven} -outform DER -out der.p7b"),
        format!("{signed} -stream -outform DER -out ber.p7b"),
        format!("{EXPORT} {LOCKED} -out aes.p12"),
        format!("{EXPORT} {LOCKED} -legacy -out rc2.pfx"),
        format!("{EXPORT} {LOCKED} -legacy -descert -out des.pfx"),
        format!("{EXPORT} {LOCKED} -nomac -certpbe AES-128-CBC -out no-mac.p12"),
        format!("{EXPORT} {LOCKED} -nomac -legacy -certpbe PBE-SHA1-RC4-128 -out no-padding.p12"),
        format!("{EXPORT} -passout pass: -out open.p12"),
        format!("pkcs8 -topk8 -in leaf.key {LOCKED} -outform DER -out locked.der"),
        format!("pkcs8 -topk8 -in leaf.key {LOCKED} -v1 PBE-SHA1-3DES -out old.key"),
        format!("pkey -in leaf.key -traditional -des3 {LOCKED} -out traditional.key"),
        "base64 -in aes.p12 -out p12.txt".into(),
    ] {
        lab.openssl(&words);
    }
    let [armoured, traditional] = ["p12.txt", "traditional.key"].map(|name| lab.folder.read(name));
    lab.folder.write("p12.pem", format!("-----BEGIN PKCS12-----\n{armoured}-----END PKCS12-----\n"));
    lab.folder.write("windows.key", format!("\u{feff}{traditional}").replace('\n', "\r\n"));
    lab.folder.write("mac.key", traditional.replace('\n', "\r"));

    let plain = chain_and_bytes(&lab.measure("--cert leaf.pem issuers.pem --key leaf.key"));
    for files in [
        "pem.p7b --key locked.key",
        "der.p7b --key locked.der",
        "ber.p7b --key old.key",
        "leaf.pem ca.pem --ca der.p7b --key traditional.key",
        "pem.p7b windows.key",
        "pem.p7b mac.key",
        "pem.p7b --key aes.p12",
        "aes.p12",
        "rc2.pfx",
        "des.pfx",
        "no-mac.p12",
        "no-padding.p12",
        "p12.pem",
    ] {
        let result = lab.measure(&format!("--cert {files} --passphrase-file passphrase.txt"));
        assert_eq!(chain_and_bytes(&result), plain, "{files}");
    }
    assert_eq!(chain_and_bytes(&lab.measure("--cert open.p12")), plain);

    let rebuilt = chain_and_bytes(&lab.measure("--like leaf.pem issuers.pem"));
    for files in ["der.p7b", "pem.p7b locked.key", "rc2.pfx --passphrase-file passphrase.txt"] {
        assert_eq!(chain_and_bytes(&lab.measure(&format!("--like {files}"))), rebuilt, "{files}");
    }
    let shown = lab.folder.results("certs show --passphrase-file passphrase.txt rc2.pfx");
    assert_eq!(rows(&shown, &["type"]), ["certificate", "certificate", "certificate", "key"]);
    assert_eq!(shown[3]["certificate"], "CN=localhost");
}

#[test]
fn post_quantum_keys_are_read_from_bundles_and_encrypted_files() {
    let Some(lab) = lab() else { return };
    let module = shlex::try_quote(outside::module().to_str().unwrap()).unwrap().into_owned();
    let flags = format!("-provider default -provider {module} {LOCKED}");
    for sig in ["ML-DSA-44", "Falcon-512"] {
        lab.folder.pqshake(&format!("certs new --sig {sig} --out {sig}")).exits(0);
        lab.openssl(&format!("pkcs12 -export {flags} -in {sig}/chain.pem -inkey {sig}/key.pem -out pq.p12"));
        lab.openssl(&format!("pkcs8 -topk8 {flags} -in {sig}/key.pem -out pq.key"));
        for files in ["pq.p12".into(), format!("{sig}/chain.pem pq.key")] {
            assert_eq!(lab.measure(&format!("--cert {files} --passphrase-file passphrase.txt"))["sig"], sig);
        }
    }
}

#[test]
fn a_bundle_serves_as_the_roots_and_as_the_clients_certificate_for_a_target() {
    let Some(lab) = lab() else { return };
    lab.openssl("crl2pkcs7 -nocrl -certfile root.pem -outform DER -out roots.p7b");
    lab.openssl(&format!("{EXPORT} {LOCKED} -legacy -out client.pfx"));
    let server = lab.serve("leaf", "-cert_chain ca.pem -Verify 2 -verify_return_error -CAfile root.pem");
    let target = format!("localhost:{} --ca roots.p7b --cert client.pfx --passphrase-file passphrase.txt", server.port);
    lab.measure(&format!("--target {target}"));
    lab.folder.results(&format!("load {target} --rate 20 --duration 250ms"));
    let found = &lab.folder.results(&format!("probe {target}"))[0];
    assert_eq!(json!([found["trusted"], found["warnings"]]), json!([true, []]));
}

#[test]
fn the_passphrase_comes_from_a_file_a_study_or_the_environment_and_is_never_kept() {
    let Some(lab) = lab() else { return };
    let (folder, own) = (&lab.folder, "--cert leaf.pem issuers.pem --key locked.key");
    let utf16: Vec<u8> = format!("\u{feff}{PASSPHRASE}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [PASSPHRASE.into(), format!("\u{feff}{PASSPHRASE}\r\n\r\n"), format!("{PASSPHRASE} \r")];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        folder.write("saved.txt", saved);
        lab.measure(&format!("{own} --passphrase-file saved.txt"));
    }
    // OpenSSL takes the carriage return of such a file as a part of the passphrase.
    folder.write("crlf.txt", "two words \r\n");
    lab.openssl("pkey -in leaf.key -aes256 -passout file:crlf.txt -out crlf.key");
    lab.measure("--cert leaf.pem ca.pem --key crlf.key --passphrase-file crlf.txt");
    std::fs::create_dir(folder.path("studies")).unwrap();
    folder.write("studies/s.toml", "cert = [\"../leaf.pem\", \"../locked.key\"]\npassphrase-file = \"../saved.txt\"\n");
    lab.measure("studies/s.toml");
    for command in ["memory --kex X25519 --samples 1", "serve --listen 127.0.0.1:0 --duration 1ms"] {
        folder.pqshake(&format!("{command} {own} --passphrase-file passphrase.txt")).exits(0);
    }

    let mut command = folder.command(PQSHAKE, &format!("run {own} --kex X25519 --samples 2 --format json --out r"));
    let ran = Ran::of(command.env("PQSHAKE_PASSPHRASE", PASSPHRASE)).exits(0);
    for text in [ran.out, ran.err, folder.read("r/results.jsonl"), folder.read("r/report.html")] {
        assert!(!text.contains("0pen") && !text.contains("PRIVATE KEY"));
    }

    // A run that stopped after its first line needs the key again.
    std::fs::create_dir(folder.path("cut")).unwrap();
    folder.write("cut/results.jsonl", folder.read("r/results.jsonl").split_inclusive('\n').next().unwrap());
    assert_says(folder.refusal("run --resume --out cut"), "--passphrase-file");
    let resumed = folder.results("run --resume --out cut --passphrase-file passphrase.txt");
    assert_eq!(rows(&resumed, &["status", "samples"]), ["ok 2"]);
}

#[test]
fn a_missing_or_wrong_passphrase_is_refused_with_the_remedies() {
    let Some(lab) = lab() else { return };
    lab.openssl(&format!("{EXPORT} {LOCKED} -legacy -out chain.pfx"));
    lab.folder.write("wrong.txt", "hunter2\n");
    lab.folder.write("binary.txt", "a\0b");
    for files in ["run --cert chain.pfx", "run --cert leaf.pem --key locked.key", "certs show locked.key"] {
        let refusal = lab.folder.refusal(files);
        for words in ["is encrypted", "--passphrase-file", "PQSHAKE_PASSPHRASE", "terminal"] {
            assert_says(&refusal, words);
        }
        for file in ["wrong.txt", "binary.txt"] {
            let refusal = lab.folder.refusal(&format!("{files} --passphrase-file {file}"));
            assert_says(&refusal, &format!("the passphrase in {file} does not open"));
            assert!(!refusal.contains("hunter2"));
        }
        assert_says(lab.folder.refusal(&format!("{files} --passphrase-file absent.txt")), "cannot read absent.txt");
    }
    // A key that is not needed needs no passphrase.
    lab.measure("--cert leaf.pem ca.pem locked.key --key leaf.key");
}

#[test]
fn on_a_terminal_it_asks_again_after_a_wrong_passphrase() {
    let (Some(lab), Some(script)) = (lab(), outside::program("script")) else { return };
    let mut command = lab.folder.command(script, "--quiet --return --echo never /dev/null --command");
    command.arg(format!("{} certs show leaf.pem locked.key", shlex::try_quote(PQSHAKE).unwrap()));
    let mut terminal = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut keyboard, mut screen) = (terminal.0.stdin.take().unwrap(), terminal.0.stdout.take().unwrap());
    for typed in ["hunter2", PASSPHRASE] {
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(b"Passphrase for locked.key: ") {
            screen.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        writeln!(keyboard, "{typed}").unwrap();
    }
    let mut shown = String::new();
    screen.read_to_string(&mut shown).unwrap();
    assert!(terminal.0.wait().unwrap().success(), "{shown}");
    assert_says(shown, "belongs to CN=localhost");
}
