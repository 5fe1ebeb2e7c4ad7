//! The packets of one handshake, from when they leave until they arrive.

use pqshake_analysis::source::Source;
use pqshake_results::axes::Labels;
use pqshake_results::units::plural;
use pqshake_results::{Cell, Flight, Wait};
use serde_json::json;

use super::bytes::key_of;
use super::figure::{Figure, MAX_ROWS};
use crate::chart::{Chart, Mark, Row, RowPlot, Scale, Style};

const CAPTION: &str = "A bar runs from when the first of its packets left until the last arrived. A line alone is a lost \
                       packet. `pqshake explain` gives the reason for each wait.";

/// A timeline for each cell that stored one.
pub(super) fn of(sources: &[Source]) -> Vec<Figure> {
    let mut figures = Vec::new();
    for run in sources.iter().map(|source| &source.run) {
        let traced = run.cells.iter().enumerate().filter(|(_, data)| !data.timeline.is_empty());
        figures.extend(traced.map(|(index, data)| draw(&run.cell(index), &data.timeline)));
    }
    figures
}

fn draw(cell: &Cell, flights: &[Flight]) -> Figure {
    let (mut rows, mut data, mut keys) = (Vec::new(), Vec::new(), Vec::<(String, Style)>::new());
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
            let mark = arrived.map_or(Mark::Tick(sent), |arrived| Mark::Bar([sent, arrived], key.1));
            data.push(json!({"sender": sender, "carries": what, "packets": run.len(), "sent_ms": sent, "arrived_ms": arrived, "wait": flight.wait}));
            let label = format!("{sender}: {what}{}", if number == 0 { why } else { "" });
            rows.push(Row { label, marks: vec![mark], value: plural(run.len() as u64, "packet"), ..Row::default() });
            keys.push(key);
        }
    }
    rows.truncate(MAX_ROWS);
    let labels = Labels::of(&[cell]);
    let title = format!("One handshake with {}: {}", labels.name(0, cell), labels.common);
    let plot = RowPlot { axis: "Time from connect in ms".into(), scale: Scale::FromZero, rows, guides: Vec::new() };
    Figure::new("timeline", title, CAPTION, Chart::new(plot, keys), data)
}
