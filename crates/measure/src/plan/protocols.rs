//! The transports, versions of HTTP and kinds of address validation of a table, in the pairings that can work.

use pqshake_catalogue::choose;
use pqshake_results::{Http, Transport, Validation};

use crate::settings::{InputError, Layer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Protocol {
    /// It decides the transport.
    pub http: Http,
    pub validation: Validation,
}

pub fn transports(table: &Layer) -> Result<Vec<Transport>, InputError> {
    table.list("transport", |text| choose("transport", text, [("tcp", Transport::Tcp), ("quic", Transport::Quic)]))
}

fn http(text: &str) -> Result<Http, String> {
    let text = text.to_ascii_lowercase();
    let version = text.trim_start_matches("http").trim_start_matches(['/', 'h']).trim_end_matches(".0");
    let found = Http::ALL.into_iter().find(|http| http.version() == version || version == "1" && !text.ends_with(".0"));
    found.ok_or_else(|| format!("{text:?} is no version of HTTP here; write 1.1, 2 or 3"))
}

/// There is at least one. Each of the three keys implies what the others leave open.
pub(super) fn protocols(table: &Layer) -> Result<Vec<Protocol>, InputError> {
    let kinds = [Validation::None, Validation::Token, Validation::Retry].map(|kind| (kind.name(), kind));
    let mut validations = table.list("validation", |text| choose("kind of address validation", text, kinds))?;
    let validates = validations.iter().any(|&kind| kind != Validation::None);
    let (transports, mut https) = (transports(table)?, table.list("http", http)?);
    if https.is_empty() {
        https = transports.iter().map(|transport| transport.usual_http()).collect();
    }
    if https.is_empty() {
        https.push(if validates { Http::Three } else { Http::One });
    }
    https.retain(|http| transports.is_empty() || transports.contains(&http.transport()));
    if https.is_empty() {
        table
            .refuse(["http"], "3 runs only on QUIC, and 1.1 and 2 only on TCP; change it, or leave out --transport")?;
    }
    if validates && !https.contains(&Http::Three) {
        table.refuse(["validation"], "is QUIC's, and TCP has none; add --transport quic, or leave it out")?;
    }
    validations.extend(validations.is_empty().then_some(Validation::None));
    let of = |http| {
        let own = if http == Http::Three { &validations[..] } else { &[Validation::None] };
        own.iter().map(move |&validation| Protocol { http, validation })
    };
    Ok(https.into_iter().flat_map(of).collect())
}

#[test]
fn a_version_may_be_written_as_in_a_url_or_in_alpn() {
    let read = ["1.1", "HTTP/1.1", "1", "2", "h2", "2.0", "http3", "H3"].map(|text| http(text).unwrap().version());
    assert_eq!(read, ["1.1", "1.1", "1.1", "2", "2", "2", "3", "3"]);
    assert!(["1.0", "4", "", "quic"].iter().all(|text| http(text).is_err()));
}
