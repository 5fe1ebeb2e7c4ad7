//! The one page of `assess`: today's set-up, the table of options, what to do, and what was assumed.

mod assumptions;
mod table;

use pqshake_analysis::assessment::{Action, Assessment, Change, ConfigLines, SiteOption};
use pqshake_analysis::group::distinct;
use pqshake_results::units::figure;
use pqshake_results::{SiteFinding, Transport};

use crate::page::{Block, Page};
use crate::prose::{joined, listed};

/// A server's own words about a failure are cut to so many, so that the page stays short.
const MAX_QUOTED_WORDS: usize = 20;

/// The page, without its title. `folder` is where its results are, as a word of a shell command.
pub(crate) fn page(assessment: &Assessment, folder: &str) -> Page {
    let mut page = Page::default();
    page.text(today(assessment));
    let mut caveats = Vec::from_iter(assessment.site.findings.iter().map(finding));
    caveats.extend(assessment.why_predicted.map(|why| format!("The times are predicted, not measured: {why}.")));
    if assessment.is_in_doubt {
        caveats.push(format!("Some figures are missing or in doubt; `pqshake report {folder} --details` says why."));
    }
    page.bullets(caveats);
    page.blocks.push(Block::Table(table::table(assessment)));
    page.blocks.extend(terms(assessment).map(Block::Text));
    page.bullets(assessment.now().map(now).into_iter().chain(assessment.later().map(later)).collect());
    page.blocks.extend(assessment.config_lines().map(config_lines));
    page.heading("Assumed, and the flag that changes it");
    page.bullets(assumptions::all(assessment));
    page
}

fn transport_name(transport: Transport) -> String {
    transport.name().to_uppercase()
}

fn today(assessment: &Assessment) -> String {
    let first = &assessment.options[0];
    let kexes = distinct(assessment.today().map(|today| {
        format!("{} key exchange ({}quantum-safe)", today.kex, if today.quantum_safe_kex { "" } else { "not " })
    }));
    let transports = Vec::from_iter(assessment.today().map(|today| transport_name(today.transport)));
    let set_up =
        format!("Today: {} and a leaf certificate with {}, on {}.", kexes.join(" or "), first.sig, listed(&transports));
    let on = if transports.len() > 1 { format!(" on {}", transports[0]) } else { String::new() };
    let handshake = first.handshake_ms.p50.map(|ms| format!("The median visitor connects in {} ms{on}", figure(ms)));
    let page = first.page.map(|page| format!(", and loads the page in {} ms", figure(page.load_ms)));
    joined([set_up, handshake.map(|said| said + &page.unwrap_or_default() + ".").unwrap_or_default()], " ")
}

fn finding(finding: &SiteFinding) -> String {
    let quoted =
        |text: &str| Vec::from_iter(text.split_whitespace().take(MAX_QUOTED_WORDS)).join(" ").replace('`', "'");
    match finding {
        SiteFinding::Unreachable(why) => {
            format!("The server completed no handshake: {}. A typical site stands in.", quoted(why))
        }
        SiteFinding::OnlyTls12 => "The server speaks only TLS 1.2, and post-quantum algorithms need 1.3. Its chain is \
                                   measured on 1.3, which takes one round trip fewer."
            .into(),
        SiteFinding::IncompleteChain => "The chain is incomplete: add the leaf's intermediate, or name a private root \
                                         with `--ca`. A typical chain stands in."
            .into(),
        SiteFinding::UnreadableChain => "Its certificates cannot be read as a chain. A typical one stands in.".into(),
        SiteFinding::Untrusted(why) => format!("The chain does not verify: {}.", quoted(why)),
        SiteFinding::NoResumption => "The server resumes no sessions; turn on its session tickets.".into(),
        SiteFinding::DropsLargeHello => "A ClientHello of two packets, as browsers send, gets no answer.".into(),
        SiteFinding::RefusesClients(clients) => {
            format!("Handshakes fail for {}; `pqshake probe` says why.", listed(clients))
        }
    }
}

/// Explains the abbreviations in the names of the options, if they have any.
fn terms(assessment: &Assessment) -> Option<String> {
    let explained = |remedy: &Change| match remedy {
        Change::Initcwnd(_) => Some("initcwnd is the server's initial congestion window"),
        Change::ClassicalScts => Some("SCTs are the transparency logs' signatures in a certificate"),
        _ => None,
    };
    let terms = distinct(assessment.options.iter().flat_map(|option| &option.remedies).filter_map(explained));
    (!terms.is_empty()).then(|| terms.join("; ") + ".")
}

/// What an option does to the time at p75, such as "adds 0.5 ms".
fn added(option: &SiteOption) -> Option<String> {
    let ms = option.added_ms.p75?.value;
    Some(format!("{} {} ms", if ms <= -0.05 { "saves" } else { "adds" }, table::milliseconds(ms.abs())))
}

fn now(action: Action) -> String {
    let Action::Deploy(option) = action else {
        return "Now: nothing to change. Your key exchange already protects recorded traffic from a future quantum \
                computer. These lines keep it on."
            .into();
    };
    let remedies: String = option.remedies.iter().map(|remedy| format!(", {remedy}")).collect();
    let cost = added(option).map(|added| format!(", and {added} at p75")).unwrap_or_default();
    format!(
        "Now: turn on hybrid key exchange ({}{remedies}) with the lines below. It protects recorded traffic from a \
         future quantum computer{cost}.",
        option.kex
    )
}

fn later((smallest, remedied): (&SiteOption, Option<&SiteOption>)) -> String {
    let refusing = Vec::from_iter(smallest.refused_by().into_iter().map(String::from));
    let browsers = if refusing.is_empty() { String::new() } else { format!(" and {} accepts them", listed(&refusing)) };
    let browsers = if refusing.len() > 1 { browsers.replace("accepts", "accept") } else { browsers };
    let remedy = remedied.and_then(|option| {
        let remedies = Vec::from_iter(option.remedies.iter().map(ToString::to_string));
        Some(format!("; with {} it {}", listed(&remedies), added(option)?))
    });
    let cost = added(smallest)
        .map(|added| format!(" The smallest, {}, {added} at p75{}.", smallest.sig, remedy.unwrap_or_default()));
    format!("Later: post-quantum certificates, once public CAs issue them{browsers}.{}", cost.unwrap_or_default())
}

fn config_lines(ConfigLines { min_openssl_version, nginx, apache, route }: ConfigLines) -> Block {
    let mut lines = [
        vec![format!("# nginx, with OpenSSL {min_openssl_version} or later")],
        nginx,
        vec!["# Apache, likewise".into()],
        apache,
    ]
    .concat();
    lines.extend(route.into_iter().flat_map(|command| ["# Linux, as root".into(), command]));
    Block::Lines(lines)
}
