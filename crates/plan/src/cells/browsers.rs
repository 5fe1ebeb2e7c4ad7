//! What a cell can have when a real browser is its client, or when it loads a page.

use pqshake_catalogue::choose;
use pqshake_results::{Cell, Handshake, Http, Network, Offer, Plan, RealBrowser};

use crate::settings::{InputError, Layer};
use crate::system::System;

/// The keys of the requests, which a page decides.
const REQUEST_KEYS: [&str; 5] = ["requests", "response", "upload", "method", "header"];

/// The installed browser that a value of `client-stack` names; `None` if it names no browser.
pub(super) fn named(text: &str, system: &dyn System) -> Result<Option<RealBrowser>, String> {
    let names =
        [("chromium", RealBrowser::Chromium), ("chrome", RealBrowser::Chromium), ("firefox", RealBrowser::Firefox)];
    match choose("browser", text, names) {
        Ok(browser) if !browser.programs().iter().any(|name| system.find_program(name.as_ref()).is_some()) => {
            Err(format!("{} is not installed; install it, or put it on the PATH", browser.name()))
        }
        found => Ok(found.ok()),
    }
}

/// Refuses a browser in the plan of any command but `run`.
pub(crate) fn refuse_outside_run(plan: &Plan) -> Result<(), InputError> {
    match plan.cells.iter().find_map(|planned| planned.cell.browser()) {
        Some(browser) => Err(InputError(format!(
            "--client-stack: only `pqshake run` drives a real browser; `--offer {}` imitates its ClientHello here",
            browser.offer().name()
        ))),
        None => Ok(()),
    }
}

/// Gives the cell of a browser that browser's offer, and refuses what the browser decides or cannot be made to do.
pub(super) fn fit_to_browser(cell: &mut Cell, table: &Layer) -> Result<(), InputError> {
    let Some(browser) = cell.browser() else { return Ok(()) };
    let lacks = [
        (cell.network.path().is_none(), "needs an emulated path; add --rtt, --network or --audience"),
        (cell.http == Http::Three, "is driven only on TCP; leave out QUIC"),
        (
            cell.handshake != Handshake::Full || cell.mixes_handshakes(),
            "makes only full handshakes; leave out the others",
        ),
        (cell.client_chain.is_some(), "is given no client certificate; leave out mutual TLS"),
        (cell.ech.is_some(), "decides on ECH by itself; leave out --ech"),
        (cell.requests == 0, "connects only to make a request; leave out --requests 0"),
        (cell.upload_bytes > 0 || !cell.request.is_plain(), "makes only its own GET requests; leave out the others"),
        (![Offer::Single, browser.offer()].contains(&cell.offer), "sends its own ClientHello; leave out --offer"),
    ];
    if let Some(((_, why), value)) = lacks.iter().find(|(is_so, _)| *is_so).zip(table.first("client-stack")) {
        return Err(value.origin.error(format!("{} {why}", browser.name())));
    }
    cell.offer = browser.offer();
    Ok(())
}

/// Refuses what a page decides, and what it cannot be replayed on.
pub(super) fn check_page(cell: &Cell, table: &Layer) -> Result<(), InputError> {
    if cell.page.is_none() {
        return Ok(());
    }
    table.refuse(REQUEST_KEYS, "cannot be set beside --page, which has its own requests; leave out one of the two")?;
    if cell.http == Http::One {
        table.refuse(["http"], "1.1 cannot replay a page; give 2 or 3")?;
    }
    if cell.network == Network::Memory {
        table.refuse(["network"], "memory cannot replay a page; name loopback or an emulated network")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_refused, each, load, run};

    #[test]
    fn a_browser_is_a_client_stack_with_its_own_offer() {
        let plan = run("--kex X25519 --rtt 5ms --client-stack Chromium,openssl");
        let names = each(plan, |cell| format!("{} {}", cell.stacks.client, cell.offer.name()));
        assert_eq!(names, ["chromium chrome", "openssl single"]);
    }

    #[test]
    fn what_a_browser_cannot_do_is_refused_before_the_run() {
        assert_refused(run("--client-stack chromium"), "chromium needs an emulated path");
        assert_refused(run("--client-stack chromium --rtt 5ms --resumed 5%"), "makes only full handshakes");
        assert_refused(run("--client-stack chromium --rtt 5ms --offer curl"), "sends its own ClientHello");
        assert_refused(run("--client-stack firefox --rtt 5ms"), "firefox is not installed");
        assert_refused(load("--server builtin --client-stack chromium --rtt 5ms"), "only `pqshake run` drives");
    }

    #[test]
    fn a_page_is_replayed_on_http_2_or_3_and_has_its_own_requests() {
        let versions = each(run("--kex X25519 --page a.har --transport tcp,quic"), |cell| cell.http.version());
        assert_eq!(versions, ["2", "3"]);
        assert_refused(run("--page a.har --http 1.1"), "http 1.1 cannot replay a page");
        assert_refused(run("--page a.har --response 1kB"), "response cannot be set beside --page");
        assert_refused(run("--page absent.har"), "--page: cannot read absent.har");
    }
}
