//! Reads the method, the headers and the body that the user gives each HTTP request.

use http::uri::Authority;
use http::{HeaderName, HeaderValue, Method};
use pqshake_results::quantities::size;
use pqshake_results::{Cell, RequestHeader};

use crate::settings::{InputError, Layer, Origin, Value};
use crate::system::System;

/// The keys that describe a request, and so imply that there is one.
pub(super) const KEYS: [&str; 3] = ["upload", "method", "header"];

/// The limit on all headers together. Servers take less: nginx 32 KiB.
const MAX_HEADER_BYTES: usize = 64 << 10;

/// Headers that frame a message or manage a connection, which pqshake does itself. HTTP/2 and 3 forbid most of them.
const RESERVED: [&str; 8] =
    ["connection", "content-length", "expect", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade"];

/// Parses a value of `method`.
pub(super) fn method(text: &str) -> Result<String, String> {
    match Method::from_bytes(text.to_ascii_uppercase().as_bytes()) {
        Ok(Method::CONNECT) => Err("CONNECT asks for a tunnel, and not for a page; use another method".into()),
        Ok(method) => Ok(method.to_string()),
        Err(_) => Err(format!("{text:?} is not an HTTP method; write one such as GET, POST or PUT")),
    }
}

/// The headers of a table.
pub(super) fn headers(table: &Layer) -> Result<Vec<RequestHeader>, InputError> {
    let mut total = 0;
    let read = |value: &Value| {
        total += value.text.len();
        if total > MAX_HEADER_BYTES {
            return Err(value.origin.error("the headers are over the limit of 64 KiB; shorten them"));
        }
        if matches!(value.origin, Origin::Study { .. }) && value.text.ends_with(RequestHeader::HIDDEN) {
            let why =
                "the value of this header was not stored; write it here, or give every header again with --header";
            return Err(value.origin.error(why));
        }
        value.parse(header)
    };
    table.values("header").iter().map(read).collect()
}

/// No error repeats the text, which may hold a secret.
fn header(text: &str) -> Result<RequestHeader, String> {
    if text.contains(['\r', '\n']) {
        return Err("a header cannot hold a line break; give each header on its own, on one line".into());
    }
    let named = text.split_once(':').filter(|(name, _)| HeaderName::try_from(*name).is_ok());
    let (name, value) = named.ok_or("write NAME: VALUE, with no space in the name, as in 'Accept: text/html'")?;
    let (value, lowercase) = (value.trim_matches([' ', '\t']), name.to_ascii_lowercase());
    if HeaderValue::try_from(value).is_err() {
        return Err(format!(
            "the value of {name} holds a control character, or one that is not ASCII; remove or encode it"
        ));
    }
    if RESERVED.contains(&lowercase.as_str()) {
        return Err(format!("pqshake frames each request itself, so {name} cannot be set; --upload gives a body"));
    }
    if lowercase == "host" && (value.contains('@') || value.parse::<Authority>().is_err()) {
        return Err(format!("the value of {name} is not a host; write HOST or HOST:PORT"));
    }
    Ok(RequestHeader { name: name.into(), value_bytes: value.len(), value: Some(value.into()) })
}

/// Gives a cell the body of one value of `upload`: so many bytes of filler, or after `@` the contents of a file.
pub(super) fn set_upload(cell: &mut Cell, value: &Value, system: &mut dyn System) -> Result<(), InputError> {
    let Some(name) = value.text.strip_prefix('@') else {
        let hint = |error| format!("{error} (to send a file, write @FILE)");
        return value.parse(|text| size(text).map_err(hint)).map(|bytes| cell.upload_bytes = bytes);
    };
    let file = Value { text: name.into(), origin: value.origin.clone() }.path();
    let file = std::path::absolute(&file).unwrap_or(file);
    cell.upload_bytes = system.body_bytes(&file).map_err(|error| value.origin.error(error))?;
    cell.request.body_file = Some(file);
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{assert_refused, each, load, run, seeded};

    #[test]
    fn a_header_keeps_its_commas_and_colons_and_loses_the_spaces_around_its_value() {
        let plan = load("--target https://localhost/ --header Accept: a/b, c/d --header X-Time:  12:00");
        let headers = each(plan, |cell| cell.request.headers.clone()).remove(0);
        assert_eq!(Vec::from_iter(headers.into_iter().flat_map(|header| header.value)), ["a/b, c/d", "12:00"]);
    }

    #[test]
    fn a_bad_header_is_refused_with_its_cause_and_without_its_value() {
        for (text, cause) in [
            ("Authorization: s3cret\r\nX: y", "line break"),
            ("Authorization: s3cret\nX: y", "line break"),
            ("Bearer s3cret", "write NAME: VALUE"),
            ("Bad name: s3cret", "no space in the name"),
            (": s3cret", "write NAME: VALUE"),
            ("Cookie: s3cret\x1b", "control character"),
            ("Content-Length: s3cret", "--upload gives a body"),
            ("Host: s3cret/path", "is not a host"),
        ] {
            let error = header(text).unwrap_err();
            assert!(error.contains(cause) && !error.contains("s3cret"), "{error}");
        }
        assert_refused(run(&format!("--header A: {}", "a".repeat(MAX_HEADER_BYTES))), "limit of 64 KiB");
    }

    #[test]
    fn the_method_is_get_or_with_a_body_post_unless_one_is_given() {
        let methods = |words| each(load(&format!("--target localhost {words}")), |cell| cell.method().to_owned());
        assert_eq!(methods("--upload 0B,1kB,@body.json"), ["GET", "POST", "POST"]);
        assert_eq!(methods("--upload 1kB --method put,PATCH"), ["PUT", "PATCH"]);
        assert_refused(run("--method GET /"), "not an HTTP method");
        assert_refused(run("--method connect"), "asks for a tunnel");
        assert_refused(run("--upload @absent.json"), "--upload: cannot read absent.json");
    }

    #[test]
    fn describing_a_request_gives_a_host_one() {
        assert_eq!(each(load("--target localhost --method HEAD"), |cell| cell.requests), [1]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn whatever_is_accepted_is_one_line_of_a_request(text in "[a-c :\r\n\0é]{0,4}:[a-c :\t\r\n\0é]{0,6}") {
            if let Ok(RequestHeader { name, value: Some(value), .. }) = header(&text) {
                prop_assert!(!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic()));
                prop_assert!(!value.contains(['\r', '\n', '\0']));
            }
        }
    }
}
