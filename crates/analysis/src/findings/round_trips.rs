//! Finds the configurations whose server's first flight costs an extra round trip.

use pqshake_results::{Prediction, Status, Transport};

use crate::section::Section;
use crate::summary::CellResult;

/// The cells whose server's first flight passes a limit of the transport.
#[derive(Clone, Debug)]
pub struct ExtraRoundTrips {
    /// How many there are.
    pub cells: usize,
    /// The limit that they pass.
    pub limit: FlightLimit,
    /// Whether the round trips of all those cells were counted, and not only predicted.
    pub is_measured: bool,
    /// Whether they ran on emulated paths.
    pub is_emulated: bool,
    /// The name of the one with the smallest flight.
    pub name: String,
    /// That cell's transport.
    pub transport: Transport,
    /// That cell's flight and round trips, by a model of the transport.
    pub prediction: Prediction,
}

/// What limits the first flights of those cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlightLimit {
    /// The cells are on different transports.
    Various,
    /// TCP's initial congestion window.
    TcpInitcwnd,
    /// That window, or for some of the cells the client's receive window.
    TcpInitcwndOrReceiveWindow,
    /// QUIC's limit of three times what an unvalidated client has sent.
    QuicAmplification,
    /// QUIC's congestion window or pacing, for some of the cells.
    Quic,
}

/// Finds those among the rows of a section; `None` if there are none.
pub(super) fn of(section: &Section) -> Option<ExtraRoundTrips> {
    let is_measured = |row: &CellResult| row.is_emulated() && row.status == Status::Ok;
    let overflowing = section.rows.iter().enumerate().filter_map(|(index, &row)| {
        let predicted = row.predicted.as_ref().filter(|predicted| predicted.excess_bytes.is_some())?;
        // Pacing or loss can make a measurement differ from the model, whose reason then does not hold.
        let agrees = !is_measured(row) || row.round_trips == Some(predicted.round_trips);
        agrees.then_some((index, row, predicted))
    });
    let rows: Vec<_> = overflowing.collect();
    let &(index, smallest, prediction) = rows.iter().min_by_key(|(.., predicted)| predicted.flight_bytes)?;
    let (transport, mut predictions) = (smallest.cell.transport, rows.iter().map(|(.., predicted)| predicted));
    let limit = match transport {
        _ if rows.iter().any(|(_, row, _)| row.cell.transport != transport) => FlightLimit::Various,
        Transport::Tcp if predictions.any(|model| model.receive_window_bytes.is_some()) => {
            FlightLimit::TcpInitcwndOrReceiveWindow
        }
        Transport::Tcp => FlightLimit::TcpInitcwnd,
        Transport::Quic if predictions.all(|model| model.amplification_limit_bytes.is_some()) => {
            FlightLimit::QuicAmplification
        }
        Transport::Quic => FlightLimit::Quic,
    };
    Some(ExtraRoundTrips {
        cells: rows.len(),
        limit,
        is_measured: rows.iter().all(|(_, row, _)| is_measured(row)),
        is_emulated: section.is_emulated(),
        name: section.name(index),
        transport,
        prediction: prediction.clone(),
    })
}
