//! Judges whether a configuration's handshake takes more round trips than its transport needs.

use pqshake_results::axes::path_label;
use pqshake_results::units::{count, plural};
use pqshake_results::{Message, Side, Transport};

use crate::advice::check::Check;
use crate::advice::commands::network_flags;
use crate::advice::judge::Judge;
use crate::summary::CellResult;

impl Judge<'_> {
    /// Fails if either side's flight costs an extra round trip on any emulated path.
    pub fn round_trips(&self) -> Check {
        let cells = self.config.judged();
        let is_any_counted = cells.iter().any(|(_, cell)| cell.path.client_flight_extra_round_trips.is_some());
        let of_the_client = cells.iter().filter_map(|(_, cell)| self.client_flight(cell, is_any_counted));
        let of_the_client = of_the_client.max_by_key(|check| check.verdict);
        let check = self.up_to_finished(&cells);
        of_the_client.filter(|client| client.verdict > check.verdict).unwrap_or(check)
    }

    fn up_to_finished(&self, cells: &[(usize, &CellResult)]) -> Check {
        let counted =
            cells.iter().filter(|(_, cell)| cell.is_emulated()).filter_map(|(_, cell)| Some((cell.round_trips?, cell)));
        if let Some((trips, cell)) = counted.rev().max_by_key(|(trips, _)| *trips) {
            let min = cell.axes.transport.min_round_trips();
            let usual = if trips > min { format!(", not {min}") } else { String::new() };
            let hello = cell.cell.hello().map(|hello| format!("with the ClientHello of {} ", hello.client));
            let (hello, path) = (hello.unwrap_or_default(), path_label(&cell.cell));
            return Check::of(
                usual.is_empty(),
                format!("{hello}it takes {} on {path}{usual}", plural(trips.into(), "round trip")),
            );
        }
        let predicted =
            cells.iter().filter_map(|(_, cell)| cell.predicted.as_ref()).max_by_key(|predicted| predicted.round_trips);
        let prediction = predicted
            .map(|predicted| format!(", and the prediction is {}", predicted.round_trips_text()))
            .unwrap_or_default();
        Check::unknown(
            format!("the round trips of a full handshake were not counted{prediction}"),
            self.run("--network 4g"),
        )
    }

    /// `round_trips` ends when the client writes its Finished, before its certificates have reached the server.
    /// `None` if they cost no round trip.
    fn client_flight(&self, cell: &CellResult, is_any_counted: bool) -> Option<Check> {
        let spec = cell.cell.network.path().filter(|_| cell.axes.mutual)?;
        let is_last_flight = |message: &&Message| message.sender == Side::Client && message.name != "ClientHello";
        let bytes: u64 = cell.messages.iter().filter(is_last_flight).map(|message| message.bytes).sum();
        let flight = format!("the client's last flight of {} B", count(bytes));
        if let Some(extra) = cell.path.client_flight_extra_round_trips {
            let cost = plural(extra.into(), "extra round trip");
            return (extra > 0)
                .then(|| Check::of(false, format!("{flight} takes {cost} on {}", path_label(&cell.cell))));
        }
        // Stored results may lack that count. On QUIC, a flight that fits the window can still wait for pacing.
        let on_tcp = spec.segment_bytes() * u64::from(spec.initcwnd_segments);
        let window = cell.axes.quic.as_ref().map_or(on_tcp, |quic| quic.initial_window_bytes);
        if bytes > window {
            let reason = format!(
                "{flight} passes its initial congestion window of {} B, which costs a round trip",
                count(window)
            );
            return Some(Check::of(false, reason));
        }
        (cell.axes.transport == Transport::Quic && !is_any_counted).then(|| {
            let command = self.run(&network_flags(&cell.cell.network));
            Check::unknown(format!("the round trips of {flight} were not counted"), command)
        })
    }
}
