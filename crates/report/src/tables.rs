//! The tables of a report, for its page and for LaTeX.

use pqshake_analysis::source::Source;
use pqshake_analysis::summary::{CellResult, Milestone, Summary};
use pqshake_results::Network;
use pqshake_results::axes::kex_label;
use pqshake_results::units::{count, figure};

use crate::figures::{Item, names};
use crate::notes::Notes;
use crate::page::{Block, Column, Page};
use crate::run::{all_bytes_column, draw_across, round_trips, round_trips_legend, window_column};
use crate::values::{CI_LEGEND, median_half_width, median_or_status, vs_baseline};
use crate::{format, summary};

/// The tables of all runs. Their handshakes share one table, and other results keep those of their own page.
pub(crate) fn page(sources: &[Source]) -> Page {
    let (mut page, cells) = (Page::default(), Item::every(sources, |source| source.summary.cells()));
    if !cells.is_empty() {
        handshakes(&mut page, &cells);
    }
    for source in sources {
        let mut tables = Page::default();
        match &source.summary {
            Summary::Handshakes(results) => draw_across(&mut tables, results),
            _ => tables = summary::tables(source, false),
        }
        if !tables.blocks.is_empty() && (sources.len() > 1 || cells.is_empty()) {
            page.heading(summary::heading(source));
        }
        page.blocks.extend(tables.blocks);
    }
    page
}

/// The text of one LaTeX file for each table, with the notes that it refers to.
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

    let is_answered = |row: &&CellResult| row.cell.is_judged_by_first_byte() || row.cell.has_transfer();
    page.heading(if names.common.is_empty() { "Handshakes".into() } else { format!("Handshakes: {}", names.common) });
    page.table(vec![
        Column::label("step", rows, |row| row.cell().step.clone().unwrap_or_default()),
        Column::label("key exchange", rows, |row| kex_label(row.cell())),
        Column::label("signature", rows, |row| row.cell().sig.clone()),
        Column::label("network", &networks, |name| (*name).into()),
        Column::label("with", &names.distinct, String::clone),
        column("median\nms", &|row| median_or_status(row, Milestone::Handshake)),
        column("95% CI", &|row| median_half_width(row.handshake_ms.as_ref())),
        column("vs baseline", &|row| vs_baseline(row, Milestone::Handshake)),
        column("p95\nms", &|row| row.handshake_ms.as_ref()?.p95.map(figure)),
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
        "Times run from connect to the client's Finished, and bytes are TLS bytes up to there. {CI_LEGEND} Each describes \
         one run, and no figure pools the samples of several.{}",
        round_trips_legend(rows.iter().map(|row| row.result))
    ));
}
