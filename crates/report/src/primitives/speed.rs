//! The tables of `primitives`.

use pqshake_analysis::stats::Distribution;
use pqshake_analysis::summary::PrimitiveResult;
use pqshake_results::units::{count, figure};
use pqshake_results::{Operation, Sizes};

use super::labels;
use crate::notes::Notes;
use crate::page::{Column, Page};
use crate::values::{CI_LEGEND, half_width, median, median_half_width, unless_failed};

/// The three operations of one algorithm and implementation.
type Row<'a> = &'a [PrimitiveResult];

/// Adds the tables of key exchanges and of signatures to the page, with the notes and the method.
pub(crate) fn draw(page: &mut Page, results: &[PrimitiveResult], details: bool) {
    let notes = Notes::of(results.iter().map(|result| &result.subject));
    let all = results.chunk_by(|_, next| next.subject.operation != Operation::Keygen);
    let (signatures, kems): (Vec<_>, Vec<_>) =
        all.partition(|row| row.iter().any(|result| result.subject.operation == Operation::Sign));
    for (heading, rows, titles) in [
        ("Key exchanges", kems, ["keygen\nµs", "encaps.\nµs", "decaps.\nµs", "exchanges\nper s"]),
        ("Signatures", signatures, ["keygen\nµs", "sign\nµs", "verify\nµs", "sign+verify\nper s"]),
    ] {
        if !rows.is_empty() {
            page.heading(heading);
            page.table(medians(&rows, titles, &notes));
            page.table(speedups(&rows, titles));
            page.table(sizes(&rows));
            if details {
                distributions(page, &rows.iter().copied().flatten().collect::<Vec<_>>());
            }
        }
    }
    notes.draw(page);
    let counter = results.iter().find_map(|result| result.cycle_counter.as_ref()).filter(|_| details);
    page.text(format!(
        "Times are medians; rates use mean times. Each operation starts from the bytes that a peer would send, so it \
         includes parsing the public key. Diffie-Hellman counts as a KEM: encapsulating makes a key and derives. \
         {CI_LEGEND} {}",
        match counter {
            Some(counter) => format!("Cycles are ticks of the {counter}."),
            None if details => "This machine has no counter of cycles.".into(),
            None => "--details adds CIs, quartiles, means and cycles.".into(),
        }
    ));
}

fn named(rows: &[Row]) -> Vec<Column> {
    labels(&rows.iter().map(|row| &row[0].subject).collect::<Vec<_>>())
}

fn medians(rows: &[Row], titles: [&'static str; 4], notes: &Notes) -> Vec<Column> {
    let median = |result: &PrimitiveResult| unless_failed(result.subject.status, median(&result.time_us));
    let mut columns = named(rows);
    columns.extend((0..3).map(|index| Column::figures(titles[index], rows, |row| median(row.get(index)?))));
    columns.push(Column::figures(titles[3], rows, |row| row[0].exchanges_per_s.map(figure)));
    columns.push(Column::figures("notes", rows, |row| Some(notes.marks(row.iter().map(|result| &result.subject)))));
    columns
}

fn speedups(rows: &[Row], titles: [&'static str; 4]) -> Vec<Column> {
    let rows: Vec<_> = rows.iter().copied().filter(|row| row.iter().any(|result| result.speedup.is_some())).collect();
    let titles = match titles[1] {
        "sign\nµs" => ["keygen\nspeed-up", "sign\nspeed-up", "verify\nspeed-up"],
        _ => ["keygen\nspeed-up", "encaps.\nspeed-up", "decaps.\nspeed-up"],
    };
    let speedup = |result: &PrimitiveResult| {
        let speedup = result.speedup.as_ref()?;
        Some(
            format!("{}× {}", figure(speedup.ratio), half_width(speedup.ratio, speedup.ci).unwrap_or_default())
                .trim_end()
                .into(),
        )
    };
    let mut columns = named(&rows);
    columns.extend((0..3).map(|index| Column::figures(titles[index], &rows, |row| speedup(row.get(index)?))));
    columns
}

fn sizes(rows: &[Row]) -> Vec<Column> {
    let mut rows: Vec<_> = rows.iter().copied().filter(|row| row[0].sizes.is_some()).collect();
    rows.dedup_by_key(|row| &row[0].subject.algorithm);
    let size = |title, pick: fn(&Sizes) -> Option<u64>| {
        Column::figures(title, &rows, |row| pick(row[0].sizes.as_ref()?).map(count))
    };
    vec![
        named(&rows).swap_remove(0),
        size("public key B", |sizes| Some(sizes.public_key_bytes)),
        size("private key B", |sizes| sizes.private_key_bytes),
        size("ciphertext B", |sizes| sizes.ciphertext_bytes),
        size("secret B", |sizes| sizes.secret_bytes),
        size("signature B", |sizes| sizes.signature_bytes),
    ]
}

fn distributions(page: &mut Page, rows: &[&PrimitiveResult]) {
    let time = |title, pick: fn(&Distribution) -> Option<f64>| {
        Column::figures(title, rows, |row| pick(row.time_us.as_ref()?).map(figure))
    };
    let mut names = labels(&rows.iter().map(|row| &row.subject).collect::<Vec<_>>());
    // The tables above name the implementation, so here it only has to tell rows apart.
    let one_stack = rows.iter().all(|row| row.subject.stack == rows[0].subject.stack);
    names[1] = Column::label("--impl", rows, |PrimitiveResult { subject, .. }| {
        let stack = if one_stack { "" } else { &subject.stack };
        format!("{stack} {}", subject.asked.as_deref().unwrap_or_default()).trim().into()
    });
    names.push(Column::label("operation", rows, |row| row.subject.operation.name().into()));
    let ranks = [
        Column::figures("calls", rows, |row| Some(count(row.subject.samples))),
        time("median\nµs", |times| times.median),
        Column::figures("95% CI", rows, |row| median_half_width(row.time_us.as_ref())),
        time("p25\nµs", |times| times.p25),
        time("p75\nµs", |times| times.p75),
        time("p99\nµs", |times| times.p99),
        Column::figures("median\ncycles", rows, |row| row.cycles.map(figure)),
    ];
    let moments = [
        Column::figures("per s", rows, |row| row.operations_per_s.map(figure)),
        time("mean\nµs", |times| times.mean),
        time("std. dev.\nµs", |times| times.stddev),
        Column::figures("outliers", rows, |row| Some(count(row.time_us.as_ref()?.outliers? as u64))),
        Column::figures("mean, no\noutliers", rows, |row| Some(figure(row.without_outliers_us.as_ref()?.mean))),
        Column::figures("std. dev.,\nno outliers", rows, |row| row.without_outliers_us.as_ref()?.stddev.map(figure)),
    ];
    page.table([&names[..], &ranks].concat());
    page.table([&names[..], &moments].concat());
}
