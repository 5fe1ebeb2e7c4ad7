//! The transports, versions of HTTP and kinds of address validation of a table, in the pairings that can work.

use pqshake_results::quantities::one_of;
use pqshake_results::{Http, Transport, Validation};

use crate::settings::{InputError, Layer};

/// The protocols of a cell, apart from TLS.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Protocol {
    /// The version of HTTP, which decides the transport.
    pub http: Http,
    pub validation: Validation,
}

/// The transports that a table lists.
pub fn transports(table: &Layer) -> Result<Vec<Transport>, InputError> {
    table.list("transport", |text| one_of("transport", text))
}

fn http(text: &str) -> Result<Http, String> {
    let text = text.to_ascii_lowercase();
    let version = text.trim_start_matches("http").trim_start_matches(['/', 'h']).trim_end_matches(".0");
    let found = Http::ALL.into_iter().find(|http| http.version() == version || version == "1" && !text.ends_with(".0"));
    found.ok_or_else(|| format!("{text:?} is no version of HTTP here; write 1.1, 2 or 3"))
}

/// Expands `transport`, `http` and `validation`, each of which implies what the others leave open. There is at least
/// one result.
pub(super) fn protocols(table: &Layer) -> Result<Vec<Protocol>, InputError> {
    let mut validations = table.list("validation", |text| one_of::<Validation>("kind of address validation", text))?;
    let validates = validations.iter().any(|&kind| kind != Validation::None);
    let (transports, mut https) = (transports(table)?, table.list("http", http)?);
    let on_tcp = if table.has("page") { Http::Two } else { Http::One };
    if https.is_empty() {
        https = transports
            .iter()
            .map(|&transport| if transport == Transport::Tcp { on_tcp } else { Http::Three })
            .collect();
    }
    if https.is_empty() {
        https.push(if validates { Http::Three } else { on_tcp });
    }
    https.retain(|http| transports.is_empty() || transports.contains(&http.transport()));
    if https.is_empty() {
        table
            .refuse(["http"], "3 runs only on QUIC, and 1.1 and 2 only on TCP; change it, or leave out --transport")?;
    }
    if validates && !https.contains(&Http::Three) {
        table.refuse(["validation"], "is QUIC's, and TCP has none; add --transport quic, or leave it out")?;
    }
    if validations.is_empty() {
        validations.push(Validation::None);
    }
    let of = |http| {
        let kinds = if http == Http::Three { &validations[..] } else { &[Validation::None] };
        kinds.iter().map(move |&validation| Protocol { http, validation })
    };
    Ok(https.into_iter().flat_map(of).collect())
}

#[cfg(test)]
mod tests {
    use pqshake_results::axes::protocol_label;

    use super::*;
    use crate::testing::{assert_refused, each, run};

    #[test]
    fn a_version_may_be_written_as_in_a_url_or_in_alpn() {
        let read = ["1.1", "HTTP/1.1", "1", "2", "h2", "2.0", "http3", "H3"].map(|text| http(text).unwrap().version());
        assert_eq!(read, ["1.1", "1.1", "1.1", "2", "2", "2", "3", "3"]);
        assert!(["1.0", "4", "", "quic"].iter().all(|text| http(text).is_err()));
    }

    #[test]
    fn each_key_implies_what_the_others_leave_open() {
        let labels = |words| each(run(&format!("--kex X25519 {words}")), protocol_label);
        assert_eq!(labels("--http 2,3"), ["HTTP/2", "QUIC"]);
        assert_eq!(labels("--validation token"), ["QUIC with a token"]);
        assert_eq!(labels("--transport tcp --http 1.1,3"), ["TCP"]);
        assert_eq!(labels("--transport tcp,quic --validation none,retry"), ["TCP", "QUIC", "QUIC with Retry"]);
    }

    #[test]
    fn protocols_that_cannot_go_together_are_refused() {
        assert_refused(run("--transport tcp --http 3"), "3 runs only on QUIC");
        assert_refused(run("--transport tcp --validation retry"), "add --transport quic");
    }
}
