//! The packets of one handshake, from when they leave until they arrive.

use pqshake_analysis::summary::CellResult;
use pqshake_results::axes::Labels;
use pqshake_results::units::{figure, plural};
use pqshake_results::{Flight, Wait};
use serde_json::json;

use super::bytes::key_of;
use super::figure::{Data, Figure, MAX_ROWS, titled};
use super::views::Item;
use crate::chart::{Chart, Mark, Row, RowPlot, Scale};
use crate::tags::Tags;

const CAPTION: &str = "A bar runs from when the first of its packets left until the last arrived. A line alone is a lost \
                       packet. `pqshake explain` gives the reason for each wait.";

/// A timeline for each cell that stored one.
pub(super) fn of(cells: &[Item<CellResult>]) -> Vec<Figure> {
    let of_cell = |item: &Item<CellResult>| {
        let source = item.scope.source;
        let index = source.summary.cells().element_offset(item.result)?;
        draw(item, &source.run.cells[index].timeline)
    };
    cells.iter().filter_map(of_cell).collect()
}

fn draw(item: &Item<CellResult>, flights: &[Flight]) -> Option<Figure> {
    flights.first()?;
    let (cell, tags) = (item.cell(), Tags::of_cell(item.cell()));
    let (mut rows, mut data, mut keys) = (Vec::new(), Data::default(), Vec::new());
    for flight in flights {
        let why = match flight.wait {
            Wait::Window => ", after the window opens",
            Wait::Amplification => ", once the client is validated",
            Wait::Retransmission => ", sent again",
            Wait::Pacing => ", paced",
            _ => "",
        };
        // A packet goes by the largest kind of message that it may hold.
        let main = |carries: &[String]| {
            let large = carries.iter().find(|name| name.contains("Hello") || name.contains("Certificate"));
            large.or(carries.last()).cloned().unwrap_or_default()
        };
        let runs = flight.packets.chunk_by(|a, b| main(&a.carries) == main(&b.carries) && a.lost == b.lost);
        for (number, run) in runs.enumerate() {
            let (what, sent, arrived) = (main(&run[0].carries), run[0].sent_ms, run[run.len() - 1].arrived_ms);
            let (key, sender) = (key_of(&what), flight.sender.name());
            let mark = arrived.map_or(Mark::Tick(sent), |arrived| Mark::Bar([sent, arrived], key.style));
            let record = json!({"sender": sender, "carries": what, "packets": run.len(), "sent_ms": sent, "arrived_ms": arrived, "wait": flight.wait});
            let label = format!("{sender}: {what}{}", if number == 0 { why } else { "" });
            let (value, end) = (plural(run.len() as u64, "packet"), arrived.map(figure));
            let end = end.map_or("lost".into(), |ms| format!("arrived at {ms} ms"));
            let text = format!("{label}: {value}, sent at {} ms, {end}", figure(sent));
            let datum = data.add_records(item.scope, tags.clone(), text, vec![record]);
            rows.push(Row { datum, label, marks: vec![mark], value, ..Row::default() });
            keys.push(key);
        }
    }
    rows.truncate(MAX_ROWS);
    let labels = Labels::of(&[cell]);
    let title = titled(&format!("One handshake with {}", labels.name(0, cell)), &labels.common);
    let plot = RowPlot { axis: "Time from connect in ms".into(), scale: Scale::FromZero, rows, guides: Vec::new() };
    data.figure("timeline", title, CAPTION, Chart::new(plot, keys))
}
