//! The page of `probe`.

use pqshake_results::units::{count, plural};
use pqshake_results::{Browser, Probe};

use crate::page::{Block, Column, Page, sentence};

/// What each server accepts, and what a browser would get from it.
pub fn page(probes: &[Probe]) -> Page {
    let mut page = Page::default();
    for probe in probes {
        draw(&mut page, probe);
    }
    page
}

fn draw(page: &mut Page, probe: &Probe) {
    let place = if probe.address == probe.server { String::new() } else { format!(" at {}", probe.address) };
    page.heading(format!(
        "{}{place} on {}, in {} from {}",
        probe.server,
        probe.transport.name(),
        plural(probe.connections.into(), "connection"),
        probe.stack
    ));
    let yes_or_no = |answer| if answer { "yes" } else { "no" }.to_owned();
    let mut rows = vec![
        ("key exchanges", probe.groups.join(", ")),
        ("signatures", probe.signatures.join(", ")),
        ("a browser gets", probe.browser.as_ref().map_or("no connection".into(), browser)),
        ("resumes", yes_or_no(probe.resumes)),
        ("accepts 0-RTT", yes_or_no(probe.early_data)),
        ("chain verifies", yes_or_no(probe.trusted)),
    ];
    rows.extend(probe.sends_retry.map(|sends| ("sends a Retry", yes_or_no(sends))));
    page.table(vec![
        Column::label("question", &rows, |row| row.0.into()),
        Column::words("answer", &rows, |row| row.1.clone()),
    ]);
    page.table(vec![
        Column::words("keys in the chain, from the leaf up", &probe.chains, |chain| chain.signatures.join(", ")),
        Column::label("signature scheme", &probe.chains, |chain| chain.scheme.clone().unwrap_or_default()),
        Column::figures("bytes", &probe.chains, |chain| Some(count(chain.bytes))),
    ]);
    if !probe.warnings.is_empty() {
        page.blocks.push(Block::Bullets(probe.warnings.iter().map(|warning| sentence(warning)).collect()));
    }
}

fn browser(got: &Browser) -> String {
    format!(
        "{} ({}) with {} and {}, {}; it sends {} B and receives {} B",
        got.kex,
        if got.quantum_safe { "quantum-safe" } else { "not quantum-safe" },
        got.chain.sig,
        got.http.name(),
        if got.retried { "after a HelloRetryRequest that costs a round trip" } else { "with no retry" },
        count(got.bytes.client),
        count(got.bytes.server)
    )
}
