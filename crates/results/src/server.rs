//! A server in another process: one that pqshake starts, or one that it is pointed at.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Implementation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Server {
    Builtin,
    Nginx(Program),
    Apache(Program),
    Target(Target),
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin => f.write_str("builtin"),
            Self::Nginx(_) => f.write_str("nginx"),
            Self::Apache(_) => f.write_str("apache"),
            Self::Target(target) => f.write_str(&target.authority(&target.host)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub binary: PathBuf,
    /// The user's own directives.
    pub config: Option<String>,
    /// The libcrypto and libssl to use in place of its own.
    pub libraries: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// An IPv6 address has no brackets.
    pub host: String,
    pub port: u16,
    /// The name that the client asks for and checks.
    pub name: String,
    /// With its query.
    pub path: String,
    /// The files of the roots to trust; with none, the system's.
    pub ca: Vec<PathBuf>,
}

impl Target {
    pub fn host_header(&self) -> String {
        self.authority(&self.name).trim_end_matches(":443").into()
    }

    /// `host` with the port, as a URL has them.
    pub fn authority(&self, host: &str) -> String {
        if host.contains(':') { format!("[{host}]:{}", self.port) } else { format!("{host}:{}", self.port) }
    }
}

/// What became known of a server only when it ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Peer {
    /// With the version of its TLS library.
    pub software: Option<String>,
    /// Of a target: the key algorithm of each certificate that it presented, from the leaf up.
    pub presented: Vec<String>,
    /// The client had a certificate, and the server sent no CertificateRequest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub client_certificate_unused: bool,
    /// The server's code, where pqshake supplied it.
    pub implementations: Vec<Implementation>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}
