//! The tables that `--details` adds.

use pqshake_analysis::section::Section;
use pqshake_analysis::summary::CellResult;
use pqshake_results::Side;
use pqshake_results::units::{count, figure};

use super::tables::labelled;
use crate::page::{Column, Page};
use crate::values::median;

/// Adds the tables of percentiles, of bytes by message and, on an emulated path, of costs and packets.
pub(super) fn draw(page: &mut Page, section: &Section) {
    let rows = &section.rows[..];
    let percentile = |title, pick: fn(&pqshake_analysis::stats::Distribution) -> Option<f64>| {
        Column::figures(title, rows, |row| pick(row.handshake_ms.as_ref()?).map(figure))
    };
    page.table(labelled(
        section,
        vec![
            Column::figures("samples", rows, |row| (row.samples > 0).then(|| count(row.samples))),
            Column::figures("failed", rows, |row| (row.failures > 0).then(|| count(row.failures))),
            percentile("p25\nms", |times| times.p25),
            percentile("p75\nms", |times| times.p75),
            percentile("p95\nms", |times| times.p95),
            percentile("p99\nms", |times| times.p99),
            Column::figures("server\ndone ms", rows, |row| median(&row.server_handshake_ms)),
            Column::figures("first\nbyte ms", rows, |row| median(&row.first_byte_ms)),
            Column::figures("last\nbyte ms", rows, |row| median(&row.last_byte_ms)),
        ],
    ));

    let message = |title, side: Option<Side>, names: &[&str]| {
        Column::figures(title, rows, |row| Some(bytes_of(row, side, names)).filter(|&bytes| bytes > 0).map(count))
    };
    let (client, server) = (Some(Side::Client), Some(Side::Server));
    let chain = ["Certificate", "CompressedCertificate", "CertificateVerify"];
    page.table(labelled(
        section,
        vec![
            message("Client\nHello B", client, &["ClientHello"]),
            message("Server\nHello B", server, &["ServerHello", "HelloRetryRequest"]),
            message("Certi-\nficate B", server, &chain[..2]),
            message("Cert.\nVerify B", server, &chain[2..]),
            message("client's\nauth. B", client, &chain),
            message(
                "other B",
                None,
                &["EncryptedExtensions", "CertificateRequest", "ChangeCipherSpec", "EndOfEarlyData", "Finished"],
            ),
            Column::figures("ticket B", rows, |row| row.ticket_bytes.map(count)),
        ],
    ));

    if section.is_emulated() {
        page.table(labelled(
            section,
            vec![
                Column::figures("rate\nper s", rows, |row| row.handshakes_per_s.map(figure)),
                Column::figures("client\nCPU µs", rows, |row| Some(figure(row.cpu_us?.client?))),
                Column::figures("server\nCPU µs", rows, |row| Some(figure(row.cpu_us?.server?))),
                Column::figures("client\npackets", rows, |row| Some(count(row.path.packets?.client))),
                Column::figures("server\npackets", rows, |row| Some(count(row.path.packets?.server))),
                Column::figures("client\nIP bytes", rows, |row| Some(count(row.path.ip_bytes?.client))),
                Column::figures("server\nIP bytes", rows, |row| Some(count(row.path.ip_bytes?.server))),
            ],
        ));
    }
}

fn bytes_of(row: &CellResult, side: Option<Side>, names: &[&str]) -> u64 {
    let chosen = row.messages.iter().filter(|message| side.is_none_or(|side| side == message.sender));
    chosen.filter(|message| names.contains(&message.name.as_str())).map(|message| message.bytes).sum()
}
