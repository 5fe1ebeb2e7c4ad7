//! The tables of handshakes that `--details` adds.

use pqshake_analysis::latency::Latency;
use pqshake_analysis::stats::Distribution;
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::Side;
use pqshake_results::units::{count, figure};

use super::columns::{Rows, bytes, cpu, latency, latency_ci, server_done};
use super::group::Group;
use crate::prose::joined;
use crate::table::{Column, Table};

/// The tables of percentiles, of other times, of costs, of bytes by message and, on an emulated path, of packets.
pub(super) fn tables(group: &Group) -> Vec<Table> {
    let rows = &group.results[..];
    let all = [
        ("Handshake times", percentiles(rows)),
        ("Other times", other_times(rows)),
        ("CPU, bytes and rate", costs(rows)),
        ("Bytes by message", messages(rows)),
        ("Packets", packets(rows)),
    ];
    all.into_iter().map(|(what, columns)| group.table(joined([what, &group.common], ": "), columns).detail()).collect()
}

fn percentiles(rows: Rows) -> Vec<Column> {
    let percentile = |title, pick: fn(&Distribution) -> Option<f64>| {
        Column::figures(title, rows, |row| pick(row.handshake_ms.as_ref()?).map(figure))
    };
    let (median, p95) =
        (Latency::median(Milestone::Handshake), Latency { milestone: Milestone::Handshake, is_p95: true });
    vec![
        Column::figures("samples", rows, |row| (row.samples > 0).then(|| count(row.samples))),
        percentile("p25\nms", |times| times.p25),
        latency(rows, median),
        latency_ci(rows, median),
        percentile("p75\nms", |times| times.p75),
        latency(rows, p95),
        latency_ci(rows, p95),
        percentile("p99\nms", |times| times.p99),
    ]
}

fn other_times(rows: Rows) -> Vec<Column> {
    let last_byte = Latency::median(Milestone::LastByte);
    vec![
        server_done(rows),
        latency(rows, Latency::median(Milestone::FirstByte)),
        latency(rows, last_byte),
        latency_ci(rows, last_byte),
        latency(rows, Latency { is_p95: true, ..last_byte }),
        Column::figures("transfer\nMbit/s", rows, |row| Some(figure(row.transfer_bytes_per_s? * 8e-6))),
    ]
}

fn costs(rows: Rows) -> Vec<Column> {
    let rate = Column::figures("one at a\ntime, per s", rows, |row| row.handshakes_per_s.map(figure));
    let sides = [Side::BOTH.map(|side| cpu(rows, side)), Side::BOTH.map(|side| bytes(rows, side))];
    [&sides.concat()[..], &[rate.keyed("sequential-per-s")]].concat()
}

fn messages(rows: Rows) -> Vec<Column> {
    let message = |title, side: Option<Side>, names: &[&str]| {
        Column::figures(title, rows, |row| Some(bytes_of(row, side, names)).filter(|&bytes| bytes > 0).map(count))
    };
    let (client, server) = (Some(Side::Client), Some(Side::Server));
    let chain = ["Certificate", "CompressedCertificate", "CertificateVerify"];
    let others = ["EncryptedExtensions", "CertificateRequest", "ChangeCipherSpec", "EndOfEarlyData", "Finished"];
    vec![
        message("Client\nHello B", client, &["ClientHello"]),
        message("Server\nHello B", server, &["ServerHello", "HelloRetryRequest"]),
        message("Certi-\nficate B", server, &chain[..2]),
        message("Cert.\nVerify B", server, &chain[2..]),
        message("client's\nauth. B", client, &chain),
        message("other B", None, &others),
        Column::figures("ticket B", rows, |row| row.ticket_bytes.map(count)),
    ]
}

fn bytes_of(row: &CellResult, side: Option<Side>, names: &[&str]) -> u64 {
    let chosen = row.messages.iter().filter(|message| side.is_none_or(|side| side == message.sender));
    chosen.filter(|message| names.contains(&message.name.as_str())).map(|message| message.bytes).sum()
}

fn packets(rows: Rows) -> Vec<Column> {
    let any_timeouts = rows.iter().any(|row| row.timeouts > 0 && row.is_emulated());
    vec![
        Column::figures("client\npackets", rows, |row| Some(count(row.path.packets?.client))),
        Column::figures("server\npackets", rows, |row| Some(count(row.path.packets?.server))),
        Column::figures("client\nIP bytes", rows, |row| Some(count(row.path.ip_bytes?.client))),
        Column::figures("server\nIP bytes", rows, |row| Some(count(row.path.ip_bytes?.server))),
        Column::figures("retrans-\nmitted", rows, |row| Some(format!("{:.1}%", row.path.retransmitted_percent?))),
        Column::figures("timed\nout", rows, |row| any_timeouts.then(|| count(row.timeouts))),
    ]
}
