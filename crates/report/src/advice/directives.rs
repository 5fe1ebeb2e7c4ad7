//! The lines that set a server to a configuration.

use pqshake_catalogue::{About, Catalogue, Source};
use serde::Serialize;

use super::configuration::{Configuration, about};

#[derive(Clone, Debug, Serialize)]
pub struct Directives {
    pub nginx: Vec<String>,
    pub apache: Vec<String>,
    pub openssl: Vec<String>,
    /// What the server must have besides.
    pub needs: String,
}

/// `None` without a key exchange, or if a stored name could be more than a name in such a file.
pub(super) fn of(own: &Configuration, known: &[&Catalogue], fallback: &[String]) -> Option<Directives> {
    let (kex, sig) = (about(known, own.kex?)?, own.sigs.first().and_then(|name| about(known, name)));
    let is_a_name = |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !std::iter::once(kex).chain(sig).map(|about| &about.tls_name).chain(fallback).all(is_a_name) {
        return None;
    }
    // After a slash, groups serve only clients that lack those before it, whatever share they sent.
    let others: Vec<_> = fallback.iter().map(String::as_str).filter(|&name| name != kex.tls_name).collect();
    let groups = format!("{}{}{}", kex.tls_name, if others.is_empty() { "" } else { "/" }, others.join(":"));
    let mut commands = Vec::from_iter(sig.map(|sig| ("SignatureAlgorithms", sig.tls_name.as_str())));
    commands.extend(own.cell.map(|cell| ("Ciphersuites", cell.cipher.name())));
    // Clients that need the fallback may need other ones of those two as well.
    commands.retain(|_| others.is_empty());
    let with = |first: [String; 2], line: fn(&str, &str) -> String| {
        first.into_iter().chain(commands.iter().map(|(name, value)| line(name, value))).collect()
    };
    let is_foreign = |about: &About| !matches!(about.source, Source::Stack(_));
    let provider = if std::iter::once(kex).chain(sig).any(is_foreign) {
        ", with a provider that has these algorithms"
    } else {
        ""
    };
    let mut tiers = own.cell.map(|cell| cell.chain.tiers.clone()).unwrap_or_default();
    tiers.dedup();
    let chain =
        if tiers.is_empty() { String::new() } else { format!(", and a chain of {} keys", tiers.join(" under ")) };
    let window =
        own.wide_window().map(|segments| format!(", and its initial window at {segments}")).unwrap_or_default();
    let is_quic = own.cell.is_some_and(|cell| cell.quic().is_some());
    let quic = if is_quic { ", and HTTP/3, which Apache lacks" } else { "" };
    let mut lines = Directives {
        nginx: with(["ssl_protocols TLSv1.3;".into(), format!("ssl_ecdh_curve {groups};")], |name, value| {
            format!("ssl_conf_command {name} {value};")
        }),
        apache: with(
            ["SSLProtocol -all +TLSv1.3".into(), format!("SSLOpenSSLConfCmd Groups {groups}")],
            |name, value| format!("SSLOpenSSLConfCmd {name} {value}"),
        ),
        openssl: with(["MinProtocol = TLSv1.3".into(), format!("Groups = {groups}")], |name, value| {
            format!("{name} = {value}")
        }),
        needs: format!("OpenSSL 3.5 or later{provider}{chain}{quic}{window}"),
    };
    if is_quic {
        // Browsers first come on TCP, and learn of HTTP/3 from that header.
        let listens = ["listen 443 quic reuseport;", r#"add_header Alt-Svc 'h3=":443"';"#];
        lines.nginx.splice(..0, listens.map(String::from));
        lines.apache.clear();
    }
    Some(lines)
}
