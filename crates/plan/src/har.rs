//! Reads a page from an HTTP Archive (HAR). Of each entry it takes only the origin, the times and the size, so cookies,
//! headers and bodies are never kept.

use std::collections::HashMap;

use http::Uri;
use jiff::Timestamp;
use pqshake_results::quantities::MAX_BODY_BYTES;
use pqshake_results::units::count;
use pqshake_results::{PageRequest, ResponseEvent, WebPage};
use serde::Deserialize;

const MAX_REQUESTS: usize = 5000;
const MAX_CONNECTIONS: usize = 200;
/// A browser opens up to so many connections to an origin that speaks HTTP/1.1.
const MAX_HTTP1_CONNECTIONS: usize = 6;
/// A longer pause before a request is a timer or the user, and no part of the load.
const MAX_DELAY_MS: f64 = 1000.0;

#[derive(Deserialize)]
struct Archive {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    #[serde(default)]
    pages: Vec<Page>,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    id: String,
    started_date_time: String,
    page_timings: Option<PageTimings>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageTimings {
    on_load: Option<f64>,
}

/// The fields with a leading underscore are those that Chrome and Safari add.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    pageref: Option<String>,
    started_date_time: String,
    time: Option<f64>,
    request: Request,
    response: Response,
    timings: Option<Timings>,
    connection: Option<serde_json::Value>,
    #[serde(rename = "_initiator", default)]
    initiator: serde_json::Value,
    #[serde(rename = "_fromCache")]
    from_cache: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Request {
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: Option<f64>,
    http_version: Option<String>,
    headers_size: Option<f64>,
    body_size: Option<f64>,
    content: Option<Content>,
    #[serde(rename = "_transferSize")]
    transfer_size: Option<f64>,
}

#[derive(Deserialize)]
struct Content {
    size: Option<f64>,
}

#[derive(Deserialize)]
struct Timings {
    receive: Option<f64>,
}

/// An entry that crossed the network over TLS. Its times are in ms since the epoch.
struct Transfer<'a> {
    entry: &'a Entry,
    origin: (String, u16),
    bytes: u64,
    start: f64,
    headers_at: f64,
    end: f64,
}

/// Reads the first page in the text of the file `name`, up to its load event.
pub fn read_page(name: String, text: &str) -> Result<WebPage, String> {
    let remedy = "save it again from the Network panel of a browser's developer tools";
    let archive = serde_json::from_str(text).map_err(|error| format!("it is no HAR file ({error}); {remedy}"));
    let Archive { log: Log { pages, entries } } = archive?;
    let page = pages.first();
    let on_load = page.and_then(|page| Some((page, page.page_timings.as_ref()?.on_load.filter(|&ms| ms > 0.0)?)));
    let loaded_at = on_load.map_or(Ok(f64::INFINITY), |(page, ms)| time(&page.started_date_time).map(|at| at + ms))?;
    let mut transfers = Vec::new();
    for (entry, number) in entries.iter().zip(1..) {
        if page.zip(entry.pageref.as_ref()).is_none_or(|(page, own)| page.id == *own) {
            let transfer = Transfer::of(entry).map_err(|why| format!("entry {number}: {why}"))?;
            transfers.extend(transfer.filter(|transfer| transfer.start <= loaded_at));
        }
    }
    transfers.sort_by(|a, b| a.start.total_cmp(&b.start));
    if transfers.is_empty() {
        let remedy = "record an https:// page with the browser's cache turned off";
        return Err(format!("its first page has no response that came over TLS; {remedy}"));
    }
    within_limit(transfers.len() as u64, MAX_REQUESTS as u64, "requests")?;
    within_limit(
        transfers.iter().fold(0, |sum, transfer| transfer.bytes.saturating_add(sum)),
        MAX_BODY_BYTES,
        "bytes",
    )?;

    let (connections, origins) = connections(&transfers);
    let request = |(index, connection): (usize, usize)| {
        let (after, since) = awaited(&transfers[index], &transfers[..index]).unzip();
        let delay_ms = (transfers[index].start - since.unwrap_or(transfers[0].start)).min(MAX_DELAY_MS).round() as u64;
        PageRequest { connection, bytes: transfers[index].bytes, after, delay_ms }
    };
    let page = WebPage { name, origins, requests: connections.into_iter().enumerate().map(request).collect() };
    within_limit(page.connections() as u64, MAX_CONNECTIONS as u64, "connections").map(|()| page)
}

fn within_limit(number: u64, limit: u64, what: &str) -> Result<(), String> {
    if number <= limit {
        return Ok(());
    }
    Err(format!("its page has {} {what}, and the limit is {}; record a smaller one", count(number), count(limit)))
}

fn time(text: &str) -> Result<f64, String> {
    let at =
        text.parse::<Timestamp>().map_err(|_| format!("{text:?} is no time of ISO 8601; export the file again"))?;
    Ok(at.as_microsecond() as f64 / 1e3)
}

impl<'a> Transfer<'a> {
    /// `None` for an entry that failed, came from the cache, or is not HTTPS.
    fn of(entry: &'a Entry) -> Result<Option<Self>, String> {
        // An unknown size or time is -1.
        let known = |value: Option<f64>| value.filter(|&value| value >= 0.0);
        let Response { status, headers_size, body_size, content, transfer_size, .. } = &entry.response;
        let body = known(*body_size).or(known(content.as_ref().and_then(|content| content.size)));
        let bytes = known(*transfer_size).or(body.map(|body| body + known(*headers_size).unwrap_or(0.0)));
        let is_cached = entry.from_cache.as_ref().is_some_and(|from| *from != false) || *transfer_size == Some(0.0);
        let Some(origin) = origin(&entry.request.url).filter(|_| *status != Some(0.0) && !is_cached) else {
            return Ok(None);
        };
        let (start, length) = (time(&entry.started_date_time)?, known(entry.time).unwrap_or(0.0));
        let receiving = known(entry.timings.as_ref().and_then(|timings| timings.receive)).unwrap_or(0.0).min(length);
        let (bytes, end) = (bytes.unwrap_or(0.0) as u64, start + length);
        Ok(Some(Self { entry, origin, bytes, start, headers_at: end - receiving, end }))
    }

    /// The URL of the document, style sheet or script that caused the request.
    fn initiator(&self) -> Option<&str> {
        let initiator = &self.entry.initiator;
        initiator.as_str().or(initiator["url"].as_str()).or(initiator["stack"]["callFrames"][0]["url"].as_str())
    }
}

/// The host and the port of an `https` URL.
fn origin(url: &str) -> Option<(String, u16)> {
    // Browsers leave characters in a path that are no part of a valid URI.
    let (scheme, rest) = url.split_once("://")?;
    let url: Uri = format!("https://{}", rest.split(['/', '?', '#']).next()?).parse().ok()?;
    scheme.eq_ignore_ascii_case("https").then_some((url.host()?.to_ascii_lowercase(), url.port_u16().unwrap_or(443)))
}

/// What a request waited for, and when that happened: the response of its initiator, or else the last that was complete,
/// or else the last whose headers had come.
fn awaited(transfer: &Transfer, earlier: &[Transfer]) -> Option<(ResponseEvent, f64)> {
    let last = |is_complete: bool, url: Option<&str>| {
        let wanted =
            earlier.iter().enumerate().filter(|(_, other)| url.is_none_or(|url| url == other.entry.request.url));
        let events = wanted.map(|(request, other)| {
            (ResponseEvent { request, is_complete }, if is_complete { other.end } else { other.headers_at })
        });
        events.filter(|(_, at)| *at <= transfer.start).max_by(|a, b| a.1.total_cmp(&b.1))
    };
    let among = |url| last(true, url).or_else(|| last(false, url));
    among(transfer.initiator()).or_else(|| among(None))
}

/// The number of each transfer's connection, and the number of origins.
///
/// Entries of one origin share a connection, unless the archive gives them different ones, or they overlap on HTTP/1.1.
fn connections(transfers: &[Transfer]) -> (Vec<usize>, usize) {
    // When each connection is idle again, and the connections of each origin by their names in the archive.
    let (mut idle_at, mut origins) = (Vec::<f64>::new(), HashMap::<_, HashMap<_, Vec<usize>>>::new());
    let connection = |Transfer { entry, origin, start, end, .. }: &Transfer| {
        let name = entry.connection.as_ref().map(ToString::to_string);
        let own = origins.entry(origin.clone()).or_default().entry(name).or_default();
        let is_http1 = entry.response.http_version.as_ref().is_some_and(|version| version.contains("/1."));
        let soonest = own.iter().copied().min_by(|&a, &b| idle_at[a].total_cmp(&idle_at[b]));
        let usable =
            soonest.filter(|&number| !is_http1 || idle_at[number] <= *start || own.len() == MAX_HTTP1_CONNECTIONS);
        let number = usable.unwrap_or_else(|| {
            own.push(idle_at.len());
            idle_at.push(0.0);
            idle_at.len() - 1
        });
        idle_at[number] = *end;
        number
    };
    (transfers.iter().map(connection).collect(), origins.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::seeded;

    /// An entry of 1,000 B, whose headers come 10 ms before its end.
    fn entry(url: &str, start_ms: u32, end_ms: u32) -> Value {
        json!({
            "startedDateTime": format!("2026-01-01T01:00:{:02}.{:03}+01:00", start_ms / 1000, start_ms % 1000),
            "time": end_ms - start_ms,
            "request": {"url": url},
            "response": {"status": 200, "httpVersion": "h2", "headersSize": -1, "bodySize": 1000},
            "timings": {"receive": 10},
        })
    }

    fn with(mut entry: Value, [parent, field]: [&str; 2], value: Value) -> Value {
        *if parent.is_empty() { &mut entry[field] } else { &mut entry[parent][field] } = value;
        entry
    }

    fn read(entries: Vec<Value>) -> Result<WebPage, String> {
        let pages = json!([{"id": "1", "startedDateTime": "2026-01-01T00:00:00Z", "pageTimings": {"onLoad": 5000}}]);
        read_page(String::new(), &json!({"log": {"pages": pages, "entries": entries}}).to_string())
    }

    #[test]
    fn a_request_waits_for_its_initiator_or_else_for_the_last_response_before_it() {
        let page = read(vec![
            entry("https://a.example/late.js", 2000, 2100),
            entry("https://a.example/", 0, 100),
            entry("https://A.example:443/style.css", 95, 200),
            entry("https://b.example/a b|c.js", 105, 300),
            with(
                entry("https://a.example:8443/font", 310, 400),
                ["", "_initiator"],
                json!({"url": "https://a.example/"}),
            ),
        ]);
        let row = |request: &PageRequest| {
            (request.connection, request.after.map(|event| (event.request, event.is_complete)), request.delay_ms)
        };
        let wanted = [
            (0, None, 0),
            (0, Some((0, false)), 5),
            (1, Some((0, true)), 5),
            (2, Some((0, true)), 210),
            (0, Some((3, true)), 1000),
        ];
        let page = page.unwrap();
        assert_eq!((Vec::from_iter(page.requests.iter().map(row)), page.origins), (wanted.into(), 3));
    }

    #[test]
    fn only_what_crossed_the_network_over_tls_before_the_load_event_is_replayed() {
        let other = || entry("https://a.example/", 0, 100);
        let page = read(vec![
            with(other(), ["response", "_transferSize"], json!(321)),
            with(other(), ["response", "_transferSize"], json!(0)),
            with(other(), ["response", "status"], json!(0)),
            with(other(), ["", "_fromCache"], json!("disk")),
            with(other(), ["", "pageref"], json!("2")),
            entry("http://a.example/", 0, 100),
            entry("data:image/png;base64,https://", 0, 100),
            entry("https://a.example/beacon", 6000, 6100),
        ]);
        assert_eq!(page.unwrap().requests, [PageRequest { bytes: 321, ..PageRequest::default() }]);
    }

    #[test]
    fn requests_that_overlap_on_http_1_get_up_to_six_connections() {
        let old = |start| {
            with(entry("https://a.example/", start, start + 100), ["response", "httpVersion"], json!("HTTP/1.1"))
        };
        assert_eq!(
            [[0; 8], [0, 0, 100, 100, 200, 200, 300, 300]]
                .map(|starts| read(starts.map(old).into()).unwrap().connections()),
            [6, 2]
        );
    }

    #[test]
    fn what_cannot_be_replayed_is_refused_with_its_cause() {
        let one = || entry("https://a.example/", 0, 100);
        let origins = (0..201).map(|number| entry(&format!("https://{number}.example/"), 0, 1)).collect();
        for (entries, message) in [
            (Vec::new(), "no response that came over TLS"),
            (vec![json!({})], "it is no HAR file (missing field"),
            (vec![one(), with(one(), ["", "startedDateTime"], json!("noon"))], "entry 2: \"noon\" is no time"),
            (
                vec![with(one(), ["response", "bodySize"], json!(2e8))],
                "200,000,000 bytes, and the limit is 104,857,600",
            ),
            (vec![one(); 5001], "5,001 requests, and the limit is 5,000"),
            (origins, "201 connections, and the limit is 200"),
        ] {
            let error = read(entries).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_request_waits_only_for_an_earlier_one(times in prop::collection::vec((0..4u8, 0..300u32, 0..300u32), 1..30)) {
            let entries = times.iter().map(|&(host, start, length)| entry(&format!("https://{host}.example/"), start, start + length));
            let requests = read(entries.collect()).unwrap().requests;
            prop_assert_eq!((requests.len(), requests[0].connection, requests[0].delay_ms), (times.len(), 0, 0));
            for (index, request) in requests.iter().enumerate() {
                prop_assert!(request.after.is_none_or(|event| event.request < index));
            }
        }
    }
}
