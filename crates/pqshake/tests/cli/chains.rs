//! Generated chains, and the user's own as OpenSSL's commands make them.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::outside;
use crate::servers::Server;
use crate::support::{Folder, Ran, assert_says, every_stack, number, rows};

/// An RSA chain with the extensions that public CAs use: `root.pem`, `ca.pem`, `leaf.pem` and their keys.
struct PublicChain {
    folder: Folder,
    openssl: PathBuf,
}

impl PublicChain {
    fn new() -> Option<Self> {
        let chain = Self { folder: Folder::new(), openssl: outside::openssl()? };
        // Two SCTs: version, log, time, no extensions, and 71 B of ECDSA.
        let sct = format!("007600{}{}000004030047{}", "ab".repeat(32), "00".repeat(8), "cd".repeat(71));
        let links = "authorityInfoAccess=caIssuers;URI:http://ca.example/ca.der certificatePolicies=2.23.140.1.2.1 \
                     crlDistributionPoints=URI:http://ca.example/1.crl";
        let authority = "basicConstraints=critical,CA:TRUE keyUsage=critical,keyCertSign,cRLSign";
        let leaf = format!(
            "basicConstraints=critical,CA:FALSE keyUsage=critical,digitalSignature,keyEncipherment \
             extendedKeyUsage=serverAuth subjectAltName=DNS:shop.example,DNS:*.shop.example \
             ct_precert_scts=DER:0481f200f0{sct}{sct}"
        );
        for (name, issuer, extensions) in [
            ("root", "", authority.into()),
            ("ca", "-CA root.pem -CAkey root.key", format!("{authority} {links}")),
            ("leaf", "-CA ca.pem -CAkey ca.key", format!("{leaf} {links}")),
        ] {
            let extensions: String = extensions.split(' ').map(|extension| format!(" -addext '{extension}'")).collect();
            let files = format!("-keyout {name}.key -out {name}.pem -subj /O=Example/CN={name}");
            chain.openssl(&format!("req -x509 -newkey rsa:2048 -noenc {files} {issuer} {extensions}"));
        }
        Some(chain)
    }

    fn openssl(&self, words: &str) -> String {
        Ran::of(&mut self.folder.command(&self.openssl, words)).exits(0).out
    }

    fn measure(&self, words: &str) -> Value {
        self.folder.results(&format!("run --kex X25519 --samples 2 {words}")).remove(0)
    }
}

#[test]
fn the_users_chain_gives_the_same_bytes_however_it_was_saved() {
    let Some(chain) = PublicChain::new() else { return };
    let clean = chain.measure("--cert leaf.pem ca.pem --key leaf.key --ca root.pem");
    assert_eq!((&clean["chain"]["tiers"], number(&clean, "samples")), (&json!(["RSA-2048"; 3].to_vec()), 2.0));
    assert_says(&clean["warnings"], "checked the name shop.example");

    let [root, ca, leaf, key] = ["root.pem", "ca.pem", "leaf.pem", "leaf.key"].map(|name| chain.folder.read(name));
    let described = chain.openssl("x509 -in leaf.pem -text");
    chain.folder.write("all.pem", format!("{root}\nThe key:\n{key}{described}\n\n{ca}{leaf}"));
    chain.folder.write("windows.PEM", format!("\u{feff}{ca}{leaf}").replace('\n', " \r\n  "));
    chain.openssl("x509 -in leaf.pem -outform DER -out leaf.der");
    chain.openssl("pkey -in leaf.key -outform DER -out key.der");
    chain.openssl("pkey -in leaf.key -traditional -out pkcs1.key");
    for words in
        ["--cert all.pem", "--cert windows.PEM --key pkcs1.key", "--cert root.pem --cert leaf.der,ca.pem --key key.der"]
    {
        assert_eq!(chain.measure(words)["bytes"], clean["bytes"], "{words}");
    }
}

#[test]
fn like_keeps_the_names_and_extensions_and_grows_the_scts() {
    let Some(chain) = PublicChain::new() else { return };
    let own = chain.measure("--cert leaf.pem ca.pem --key leaf.key");
    assert_eq!(chain.measure("--like leaf.pem ca.pem")["bytes"], own["bytes"]);

    let rebuilt = chain.measure("--like leaf.pem ca.pem --sig ML-DSA-44");
    assert_says(&rebuilt["assumptions"], "SCTs (2 in the leaf) are sized as if their logs signed with");
    // Two keys, three signatures and two SCTs grow; identifiers and length fields differ by a little.
    let growth = 2.0 * (1312.0 - 270.0) + 3.0 * (2420.0 - 256.0) + 2.0 * (2420.0 - 71.0);
    assert!((number(&rebuilt, "bytes/server") - number(&own, "bytes/server") - growth).abs() < 20.0);

    chain.folder.pqshake("certs new --like leaf.pem ca.pem --sig ML-DSA-44 --out new").exits(0);
    let fields = "-noout -subject -issuer -ext subjectAltName,authorityInfoAccess,crlDistributionPoints,keyUsage";
    let [before, after] = ["leaf.pem", "new/chain.pem"].map(|file| chain.openssl(&format!("x509 -in {file} {fields}")));
    assert_eq!(before, after);
    chain.openssl("verify -CAfile new/ca.pem -untrusted new/chain.pem -verify_hostname a.shop.example new/chain.pem");
}

#[test]
fn an_expired_self_signed_certificate_is_measured_with_warnings_unless_its_signature_is_bad() {
    let Some(chain) = PublicChain::new() else { return };
    let dates = "-not_before 20200101000000Z -not_after 20200102000000Z";
    chain.openssl(&format!("req -x509 -newkey ML-DSA-44 -noenc -subj /CN=old {dates} -keyout k -outform DER -out c"));
    let result = chain.measure("--cert c --key k");
    assert_eq!((&result["sig"], &result["status"]), (&json!("ML-DSA-44"), &json!("ok")));
    for words in ["expired on 2020-01-02", "self-signed", "names no host"] {
        assert_says(&result["warnings"], words);
    }

    let mut der = std::fs::read(chain.folder.path("c")).unwrap();
    let in_signature = der.len() - 1000;
    der[in_signature] ^= 1;
    chain.folder.write("c", der);
    assert_says(chain.folder.pqshake("run --cert c --key k --samples 1").exits(1).err, "signature failure");
}

#[test]
fn each_kind_of_unusable_file_is_named_as_such() {
    let Some(chain) = PublicChain::new() else { return };
    chain.openssl("pkey -in leaf.key -aes256 -passout pass:secret -out locked.key");
    chain.openssl("pkey -in leaf.key -aes256 -passout pass:secret -traditional -out old.key");
    chain.openssl("req -x509 -newkey ec -pkeyopt group:secp256k1 -noenc -subj /CN=k1 -keyout k1.key -out k1.pem");
    chain.openssl("pkcs12 -export -in leaf.pem -inkey leaf.key -passout pass: -out leaf.p12");
    chain.folder.write("cut.p12", &std::fs::read(chain.folder.path("leaf.p12")).unwrap()[..500]);
    chain.folder.write("cut.pem", &chain.folder.read("leaf.pem")[..500]);
    chain.folder.write("empty.pem", "");
    for (words, cause) in [
        ("leaf.pem --key ca.key", "does not match"),
        ("leaf.pem --key locked.key", "is encrypted"),
        ("leaf.pem --key old.key", "is encrypted"),
        ("k1.pem --key k1.key", "unknown algorithm 1.3.132.0.10 (secp256k1)"),
        ("leaf.pem", "no private key"),
        ("cut.p12", "holds no certificate"),
        ("cut.pem --key leaf.key", "damaged"),
        ("empty.pem", "holds no certificate"),
        ("absent.pem", "cannot read"),
    ] {
        assert_says(chain.folder.refusal(&format!("run --cert {words}")), cause);
    }
}

#[test]
fn certs_new_gives_each_tier_its_algorithm_and_keeps_the_key_private() {
    let folder = Folder::new();
    let tiers = "--sig ML-DSA-44 --intermediate-sig Ed25519/ECDSA-P384 --root-sig SLH-DSA-SHA2-128f";
    folder.pqshake(&format!("certs new {tiers} --out c")).exits(0);
    let shown = folder.results("certs show c/chain.pem c/ca.pem c/key.pem");
    let algorithms: Vec<_> = shown[..4].iter().map(|certificate| &certificate["key_algorithm"]).collect();
    assert_eq!(algorithms, ["ML-DSA-44", "Ed25519", "ECDSA-P384", "SLH-DSA-SHA2-128f"]);
    assert_eq!(shown[4]["certificate"], "CN=localhost");
    assert_eq!(folder.path("c/key.pem").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    if let Some(openssl) = outside::openssl() {
        Ran::of(
            &mut folder.command(openssl, "verify -x509_strict -CAfile c/ca.pem -untrusted c/chain.pem c/chain.pem"),
        )
        .exits(0);
    }

    let key = folder.read("c/key.pem");
    assert_says(folder.refusal("certs new --out c"), "never overwritten");
    assert_eq!(folder.read("c/key.pem"), key);
}

/// The size of the Certificate message that a side sent, without its record framing.
fn certificate_message_bytes(result: &Value, sender: &str) -> f64 {
    let is_wanted = |message: &&Value| message["name"] == "Certificate" && message["sender"] == sender;
    let parts = result["messages"].as_array().unwrap().iter().find(is_wanted).unwrap()["parts"].as_array().unwrap();
    parts.iter().filter(|part| part["name"] != "record framing").map(|part| number(part, "bytes")).sum()
}

#[test]
fn send_root_adds_the_users_root_to_the_servers_certificate_message_on_every_stack() {
    let Some(chain) = PublicChain::new() else { return };
    chain.openssl("x509 -in root.pem -outform DER -out root.der");
    // A CertificateEntry has 3 B for its length and 2 B for that of its extensions.
    let entry_bytes = std::fs::metadata(chain.folder.path("root.der")).unwrap().len() as f64 + 5.0;
    let own = "run --kex X25519 --samples 1 --cert leaf.pem ca.pem --key leaf.key";
    let stacks = every_stack();
    for words in stacks.split(',').map(|stack| format!("--stack {stack}")).chain(["--transport quic".into()]) {
        let all = chain.folder.results(&format!("{own} --ca root.pem --mutual --send-root=false,true {words}"));
        assert_eq!(rows(&all, &["send_root", "status"]), ["false ok", "true ok"], "{words}");
        let added = |side| certificate_message_bytes(&all[1], side) - certificate_message_bytes(&all[0], side);
        assert_eq!([added("server"), added("client")], [entry_bytes, 0.0], "{words}");
    }
    assert_says(chain.folder.pqshake(&format!("{own} --send-root")).exits(1).err, "--send-root needs the chain's root");
}

#[test]
fn a_root_that_is_sent_is_labelled_explained_and_kept_in_a_suggested_command() {
    let folder = Folder::new();
    let page = folder.pqshake("run --sig ML-DSA-44 --send-root=false,true --samples 1 --out o").exits(0).out;
    assert_says(&page, "root sent");
    assert_says(&page, "root not sent");
    assert_says(folder.pqshake("advise o").exits(0).out, "--send-root");
    assert_says(folder.pqshake("explain --sig ML-DSA-44 --send-root").exits(0).out, "root: key (ML-DSA-44)");
}

#[test]
fn s_client_gets_the_root_from_a_server_that_sends_it() {
    let Some(openssl) = outside::openssl() else { return };
    for (words, certificates) in [("", 2), ("--send-root", 3)] {
        let server = Server::builtin(words);
        let words =
            format!("s_client -connect localhost:{} -CAfile ca.pem -verify_return_error -showcerts", server.port);
        let shown = Ran::of(server.folder.command(&openssl, &words).stdin(Stdio::null())).exits(0).out;
        assert_eq!(shown.matches("BEGIN CERTIFICATE").count(), certificates, "{shown}");
    }
}
