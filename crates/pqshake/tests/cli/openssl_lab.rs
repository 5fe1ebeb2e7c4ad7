//! Certificates and servers that OpenSSL's own command makes, in a folder of the test's.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;

use crate::outside;
use crate::support::{Folder, Ran, Running};

pub const P256: &str = "ec -pkeyopt group:P-256";
pub const LOCALHOST: &str = "-addext subjectAltName=DNS:localhost,IP:127.0.0.1";

pub struct Lab {
    pub folder: Folder,
    openssl: PathBuf,
}

pub struct SServer {
    _process: Running,
    pub port: u16,
}

impl Lab {
    pub fn new() -> Option<Self> {
        Some(Self { folder: Folder::new(), openssl: outside::openssl()? })
    }

    #[track_caller]
    pub fn openssl(&self, words: &str) -> String {
        Ran::of(&mut self.folder.command(&self.openssl, words)).exits(0).out
    }

    /// Writes `NAME.pem` and `NAME.key`. `key` follows `-newkey`, and may go on with other flags of `req`.
    pub fn authority(&self, name: &str, key: &str, issuer: Option<&str>) {
        self.certificate(name, &format!("{key} -subj /CN={name} -addext basicConstraints=critical,CA:TRUE"), issuer);
    }

    /// Like [`Self::authority`], with `CN=localhost` and no other name unless `key` adds some.
    pub fn leaf(&self, name: &str, key: &str, issuer: &str) {
        self.certificate(name, &format!("{key} -subj /CN=localhost -addext basicConstraints=CA:FALSE"), Some(issuer));
    }

    fn certificate(&self, name: &str, words: &str, issuer: Option<&str>) {
        let issuer = issuer.map(|issuer| format!("-CA {issuer}.pem -CAkey {issuer}.key")).unwrap_or_default();
        self.openssl(&format!("req -x509 -noenc -newkey {words} -keyout {name}.key -out {name}.pem {issuer}"));
    }

    /// `s_server` with the certificate and key of this name.
    pub fn serve(&self, name: &str, words: &str) -> SServer {
        let words = format!("s_server -accept 127.0.0.1:0 -www -cert {name}.pem -key {name}.key {words}");
        let mut command = self.folder.command(&self.openssl, &words);
        let mut process = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| line.strip_prefix("ACCEPT 127.0.0.1:")?.parse().ok()).expect(&words);
        std::thread::spawn(move || lines.count());
        SServer { _process: process, port }
    }

    /// The one result of a short `run`, which must succeed.
    #[track_caller]
    pub fn measure(&self, words: &str) -> Value {
        let result = self.folder.results(&format!("run --kex X25519 --samples 2 {words}")).remove(0);
        assert_eq!((result["status"].as_str(), result["failures"].as_u64()), (Some("ok"), Some(0)), "{result:#}");
        result
    }

    /// The message of a short `run` that must fail.
    #[track_caller]
    pub fn failure(&self, words: &str) -> String {
        self.folder.pqshake(&format!("run --kex X25519 --samples 2 {words}")).exits(1).err
    }
}
