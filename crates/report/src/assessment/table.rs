//! The table of an assessment, with a row for each option.

use pqshake_analysis::assessment::{Assessment, Estimated, SiteOption};
use pqshake_results::units::{count, figure, signed_percent};

use super::transport_name;
use crate::table::{Column, Row, Table};

/// A time with one decimal below 10 ms. The digits after that are noise.
pub(super) fn milliseconds(ms: f64) -> String {
    if ms.abs() < 9.95 { format!("{:.1}", if ms.abs() < 0.05 { 0.0 } else { ms }) } else { format!("{ms:.0}") }
}

/// A number of cores, with no more digits than a short load test can tell.
fn cores(cores: f64) -> String {
    match cores {
        ..0.0995 => format!("{cores:.3}"),
        ..0.995 => format!("{cores:.2}"),
        ..9.95 => format!("{cores:.1}"),
        _ => count(cores.round() as u64),
    }
}

/// A large number of bytes in a decimal unit: "12.4 TB".
fn volume(bytes: u64) -> String {
    let units = [(1e15, "PB"), (1e12, "TB"), (1e9, "GB")];
    let (unit, name) = units.into_iter().find(|(unit, _)| bytes as f64 >= *unit).unwrap_or((1e6, "MB"));
    format!("{} {name}", figure(bytes as f64 / unit))
}

pub(super) fn table(assessment: &Assessment) -> Table {
    let rows = &assessment.options;
    let change = |title: &str, entry: &dyn Fn(&SiteOption) -> Option<String>| {
        Column::figures(title, rows, |option| entry(option).filter(|_| !option.is_today))
    };
    let ms = |added: Option<Estimated>| added.map(|added| milliseconds(added.value));
    let half_width = |added: Estimated| added.ci.map(|[low, high]| (high - added.value).max(added.value - low));
    let columns = vec![
        Column::words("option", rows, |option| option.option.clone()),
        change("added\nms,\nmedian", &|option| ms(option.added_ms.p50).or(Some("no result".into()))),
        change("added\nms,\np75", &|option| {
            let within = half_width(option.added_ms.p75?).map(|ms| format!(" ±{}", milliseconds(ms.max(0.1))));
            Some(ms(option.added_ms.p75)? + &within.unwrap_or_default())
        }),
        change("added\nms,\np95", &|option| ms(option.added_ms.p95)),
        change("extra\nround\ntrip", &|option| Some(format!("{:.0}%", option.extra_round_trip_percent?))),
        change("page\nload", &|option| {
            let added = option.page?.added_percent;
            Some(
                signed_percent(added.value)
                    + &half_width(added).map(|half| format!(" ±{:.0}", half.max(1.0))).unwrap_or_default(),
            )
        }),
        Column::figures("cores", rows, |option| {
            let value = option.cores?;
            let within = half_width(Estimated { value, ci: option.cores_ci })
                .map(|half| format!(" ±{:.0}%", 100.0 * half / value));
            Some(cores(value) + &within.unwrap_or_default())
        }),
        Column::figures("egress\na month", rows, |option| option.egress_bytes_per_month.map(volume)),
        Column::figures("accepted by", rows, |option| {
            Some(if option.accepted_by.is_empty() { "no browser".into() } else { option.accepted_by.join(", ") })
        }),
    ];
    let has_groups = assessment.today().count() > 1;
    let group = |option: &SiteOption| if has_groups { transport_name(option.transport) } else { String::new() };
    let title = match assessment.why_predicted {
        Some(_) => "Predicted cost of each option's handshakes; all but today's have hybrid key exchange",
        None => "What each option's handshakes cost (± is a 95% CI); all but today's have hybrid key exchange",
    };
    Table::new(title, columns).with_rows(rows.iter().map(|option| Row { group: group(option), ..Row::default() }))
}

#[test]
fn figures_have_the_digits_that_were_measured() {
    assert_eq!([-0.04, 0.56, 9.96, 134.4, -88.0].map(milliseconds), ["0.0", "0.6", "10", "134", "-88"]);
    assert_eq!([0.0123, 0.456, 7.26, 1234.5].map(cores), ["0.012", "0.46", "7.3", "1,235"]);
    assert_eq!([950_000_000, 12_440_000_000_000].map(volume), ["950 MB", "12.4 TB"]);
}
