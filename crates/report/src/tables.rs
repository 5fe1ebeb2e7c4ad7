//! The tables of a report, for its page and for LaTeX.

use pqshake_analysis::stats::Distribution;
use pqshake_analysis::summary::CellResult;
use pqshake_results::units::{count, figure};
use pqshake_results::{Network, Status};

use crate::conditions::kex;
use crate::figures::{Item, names};
use crate::notes::Notes;
use crate::run::{all_bytes_column, draw_across, margin, round_trips, round_trips_legend, times_over, window_column};
use crate::{Block, Column, Page, Source, Summary, format};

/// The handshakes of all runs share one table. Other results keep those of their own page.
pub(crate) fn page(sources: &[Source]) -> Page {
    let (mut page, cells) = (Page::default(), Item::every(sources, |source| source.summary.cells()));
    if !cells.is_empty() {
        handshakes(&mut page, &cells);
    }
    for source in sources {
        let mut own = Page::default();
        match &source.summary {
            Summary::Handshakes(results) => draw_across(&mut own, results),
            other => own = other.tables(&source.run, false),
        }
        if !own.blocks.is_empty() && (sources.len() > 1 || cells.is_empty()) {
            page.heading(source.heading());
        }
        page.blocks.extend(own.blocks);
    }
    page
}

/// One file for each table, with the notes that it refers to.
pub fn latex(sources: &[Source]) -> Vec<String> {
    let (blocks, mut heading, mut files) = (page(sources).blocks, "", Vec::new());
    for (index, block) in blocks.iter().enumerate() {
        match block {
            Block::Heading(text) => heading = text,
            Block::Table(table) => {
                let notes = blocks[index..]
                    .iter()
                    .find_map(|block| if let Block::Notes(notes) = block { Some(&notes[..]) } else { None });
                files.push(format::latex::draw(heading, table, notes.unwrap_or_default()));
            }
            _ => {}
        }
    }
    files
}

fn handshakes(page: &mut Page, rows: &[Item<CellResult>]) {
    // The network has a column of its own, so that the filter finds it.
    let networks: Vec<_> = rows.iter().map(|row| row.cell().network.name()).collect();
    let names = names(rows, |cell| match &mut cell.network {
        Network::Emulated { name, .. } => name.clear(),
        other => *other = Network::Real,
    });
    let notes = Notes::of(rows.iter().map(|row| row.result));
    let column =
        |title, cell: &dyn Fn(&CellResult) -> Option<String>| Column::figures(title, rows, |row| cell(row.result));
    let time =
        |pick: fn(&Distribution) -> Option<f64>| move |row: &CellResult| pick(row.handshake_ms.as_ref()?).map(figure);
    let is_answered = |row: &&CellResult| row.cell.is_judged_by_first_byte() || row.cell.has_transfer();
    page.heading(if names.common.is_empty() { "Handshakes".into() } else { format!("Handshakes: {}", names.common) });
    page.table(vec![
        Column::label("step", rows, |row| row.cell().step.clone().unwrap_or_default()),
        Column::label("key exchange", rows, |row| kex(row.cell())),
        Column::label("signature", rows, |row| row.cell().sig.clone()),
        Column::label("network", &networks, |name| (*name).into()),
        Column::label("with", &names.own, String::clone),
        column("median\nms", &|row| {
            if row.status == Status::Ok { time(|ms| ms.median)(row) } else { Some(row.status.name().into()) }
        }),
        column("95%\ninterval", &|row| row.handshake_ms.as_ref().and_then(|ms| margin(ms.median?, ms.ci))),
        column("vs baseline", &|row| {
            let versus = row.vs_baseline.as_ref().filter(|_| row.status == Status::Ok)?;
            Some(if row.is_baseline { "baseline".into() } else { times_over(versus.ratio, versus.ci) })
        }),
        column("p95\nms", &time(|ms| ms.p95)),
        column("last\nbyte ms", &|row| Some(row).filter(is_answered)?.last_byte_ms.as_ref()?.median.map(figure)),
        column("round\ntrips", &round_trips),
        window_column(&Vec::from_iter(rows.iter().map(|row| row.result))),
        column("client\nCPU µs", &|row| row.cpu_us?.client.map(figure)),
        column("server\nCPU µs", &|row| row.cpu_us?.server.map(figure)),
        column("client\nbytes", &|row| Some(count(row.bytes?.client))),
        column("server\nbytes", &|row| Some(count(row.bytes?.server))),
        all_bytes_column(&Vec::from_iter(rows.iter().map(|row| row.result))),
        column("failed", &|row| (row.failures > 0).then(|| count(row.failures))),
        column("notes", &|row| Some(notes.marks([row]))),
    ]);
    notes.draw(page);
    page.text(format!(
        "Times run from connect to the client's Finished, and bytes are TLS bytes up to there. Each interval describes \
         one run, and no figure pools the samples of several.{}",
        round_trips_legend(rows.iter().map(|row| row.result))
    ));
}
