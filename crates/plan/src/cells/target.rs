//! Reads the address of a server that pqshake does not start.

use http::Uri;
use pqshake_results::Target;

use crate::settings::{InputError, Layer, Value};
use crate::system::System;

const HTTPS_PORT: u16 = 443;

/// The server that `value` names, with the table's `server-name`, `ca` and `ech-config`.
pub fn target(value: &Value, table: &Layer, system: &mut dyn System) -> Result<Target, InputError> {
    let mut target = value.parse(|text| parse(text, system))?;
    if let Some(name) = table.values("server-name").last() {
        name.parse(|text| system.check_server_name(text))?;
        target.name.clone_from(&name.text);
    }
    target.ca = table.paths("ca");
    if let Some(ca) = table.first("ca")
        && system.count_roots(&target.ca).map_err(|error| ca.origin.error(error))? == 0
    {
        return Err(ca.origin.error("there is no certificate in it; give the root of the server's chain"));
    }
    if let Some(value) = table.values("ech-config").last() {
        target.ech_config = value.parse(|text| system.read_ech_config(&value.path(), text))?;
    }
    Ok(target)
}

/// Whether the text of a target names a page, and not only a server.
pub(super) fn is_url(text: &str) -> bool {
    text.contains('/')
}

fn parse(text: &str, system: &dyn System) -> Result<Target, String> {
    let malformed =
        || format!("{text:?} is not a server; write HOST:PORT or https://HOST/PATH, with IPv6 as [::1]:443");
    let rest = match text.split_once("://") {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => rest,
        Some((scheme, _)) => return Err(format!("{scheme}:// has no TLS to measure; write https://")),
        None => text,
    };
    let url: Uri = format!("https://{rest}").parse().map_err(|_| malformed())?;
    let authority = url.authority().filter(|authority| !authority.as_str().contains('@')).ok_or_else(malformed)?;
    let port = if authority.as_str() == authority.host() { Some(HTTPS_PORT) } else { authority.port_u16() };
    let port = port.filter(|&port| port > 0).ok_or_else(malformed)?;
    let host = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
    system.check_server_name(&host).map_err(|_| malformed())?;
    let path = url.path().to_owned() + &url.query().map(|query| format!("?{query}")).unwrap_or_default();
    Ok(Target { name: host.clone(), host, port, path, ..Target::default() })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{FakeSystem, assert_refused, each, load, seeded};

    #[test]
    fn the_name_for_sni_and_the_roots_are_checked() {
        let plan = load("--target 127.0.0.1:8443 --server-name localhost");
        assert_eq!(each(plan, |cell| cell.target().unwrap().host_header()), ["localhost:8443"]);
        assert_refused(load("--target localhost --server-name no!"), "--server-name: that is no host name");
        assert_refused(load("--target localhost --ca empty.pem"), "--ca: there is no certificate in it");
    }

    #[test]
    fn names_and_both_kinds_of_address_are_read_with_or_without_a_scheme() {
        let read =
            |text| parse(text, &FakeSystem).map(|target| format!("{} {} {}", target.host, target.port, target.path));
        assert_eq!(read("Example.org").unwrap(), "example.org 443 /");
        assert_eq!(read("HTTPS://[::1]:8443/a,b?c#d").unwrap(), "::1 8443 /a,b?c");
        assert_eq!(read("127.0.0.1:1?q").unwrap(), "127.0.0.1 1 /?q");
        for bad in ["http://a", "a:0", "a:65536", "a:", "::1", "u@a", "a/ b", "a/\r\nb", "https://", ":443"] {
            assert!(read(bad).is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn whatever_is_accepted_is_safe_in_a_request(text in "(https://)?[a-c.:0-9\\[\\]]{1,8}(/[ -~\r\n\t]{0,8})?") {
            if let Ok(target) = parse(&text, &FakeSystem) {
                prop_assert!(target.path.starts_with('/'));
                prop_assert!((target.host + &target.path).bytes().all(|byte| byte.is_ascii_graphic()));
            }
        }
    }
}
