//! Models that predict round trips from sizes.

mod quic;
mod tcp;

use pqshake_results::{Cell, Prediction, Transport, Validation};

pub(crate) use tcp::extra_round_trips;

use crate::transcript::Transcript;

/// A cell that is not on an emulated path is modelled on the default one.
pub(crate) fn predict(cell: &Cell, transcript: &Transcript, retried: bool) -> Prediction {
    let path = cell.network.path().cloned().unwrap_or_default();
    if cell.transport == Transport::Tcp {
        return tcp::predict(&transcript.flights, retried, &path);
    }
    let sizes = |name| transcript.messages.iter().filter(move |message| message.name == name).map(|sent| sent.bytes);
    let handshake = quic::Handshake {
        hellos: sizes("ClientHello").collect(),
        server_hello_bytes: sizes("ServerHello").sum(),
        flight_bytes: transcript.flights.server.iter().sum(),
        is_validated: cell.validation != Validation::None,
    };
    handshake.predict(cell.least_round_trips(retried), &path)
}
