//! The round trips that a model of the transport predicts for a handshake.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units::count;
use crate::{QuicSpec, Transport};

/// What a model of the transport gives for a handshake; nothing in it is measured. A cell that is not on an emulated
/// path is modelled with the default MTU and initial congestion window (initcwnd).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prediction {
    /// The round trips until the client has the server's Finished.
    pub round_trips: u32,
    /// The low end of a range, where timing decides the count as well as sizes. `round_trips` is then one count in it.
    #[serde(default)]
    pub min_round_trips: Option<u32>,
    /// The high end of that range, if it has one.
    #[serde(default)]
    pub max_round_trips: Option<u32>,
    /// The size of the server's flight that ends in Finished.
    pub flight_bytes: u64,
    /// The TCP segments or QUIC datagrams of that flight.
    pub flight_segments: u32,
    /// The bytes to spare: how much the server's flight can grow before it takes another round trip.
    #[serde(rename = "margin_bytes")]
    pub spare_bytes: u64,
    /// How much the server's flight must shrink to take one round trip fewer; `None` if it fits the initcwnd.
    pub excess_bytes: Option<u64>,
    /// The smallest initcwnd that removes a round trip; `None` if none does.
    pub saving_initcwnd_segments: Option<u32>,
    pub initcwnd_segments: u32,
    pub mtu_bytes: u32,
    /// QUIC's limit of three times what the server received, if that binds before the congestion window does.
    #[serde(default)]
    pub amplification_limit_bytes: Option<u64>,
    /// What QUIC's pacing sends within the first round trip, if that binds first.
    #[serde(default)]
    pub pacing_limit_bytes: Option<u64>,
    /// A TCP client's first receive window, if the flight passes it before it fills the congestion window.
    #[serde(default)]
    pub receive_window_bytes: Option<u64>,
}

impl Prediction {
    /// The round trips, or their range where they are not exact: "3", "3 to 4" or "3 or more".
    pub fn round_trips_text(&self) -> String {
        match (self.min_round_trips, self.max_round_trips) {
            (None, _) => self.round_trips.to_string(),
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("{min} or more"),
        }
    }

    /// The name of what bounds the server's first flight.
    pub fn limit(&self) -> &'static str {
        match (self.amplification_limit_bytes, self.pacing_limit_bytes) {
            (Some(_), _) => "the amplification limit",
            (None, Some(_)) => "what pacing lets go in a round trip",
            (None, None) if self.receive_window_bytes.is_some() => "the client's receive window",
            (None, None) => "the initial congestion window",
        }
    }

    /// A sentence on the server's first flight and the remedy, if the flight passes its limit.
    pub fn overflow(&self, transport: Transport) -> Option<String> {
        self.excess_bytes?;
        if let Some(window) = self.receive_window_bytes {
            return Some(format!(
                "the server's first flight is {} B, and the client's receive window starts at {} B, so the remedy is \
                 a smaller flight",
                count(self.flight_bytes),
                count(window)
            ));
        }
        if let Some(limit) = self.amplification_limit_bytes {
            let remedy = match self.flight_segments + 1 {
                window if window > QuicSpec::BURST_DATAGRAMS => {
                    "a token alone is not enough, since congestion control would then delay it, so it must be smaller too"
                        .into()
                }
                window if window > self.initcwnd_segments => format!(
                    "it passes the initial congestion window too, so saving the round trip takes `--validation token --initcwnd {window}`"
                ),
                _ => "`--validation token` removes a round trip".into(),
            };
            return Some(format!(
                "the server's first flight is {} B, and until the client's address is validated it may send only {} B, \
                 three times what it received; {remedy}",
                count(self.flight_bytes),
                count(limit)
            ));
        }
        let over = self.flight_segments.saturating_sub(self.initcwnd_segments);
        let (bytes, window) = (count(self.flight_bytes), self.initcwnd_segments);
        let remedy = self.saving_initcwnd_segments.map(|window| {
            // In a window that has room, each of the server's writes leaves at once and ends in a short segment.
            let is_split = transport == Transport::Tcp && window > self.flight_segments;
            let why = if is_split { " (with room for partly filled segments)" } else { "" };
            format!("; a window of {window} should remove a round trip{why}, which `--initcwnd {window}` tests")
        });
        let excess = match (transport, self.pacing_limit_bytes) {
            (Transport::Tcp, _) => format!(
                "in {} segments, {over} more than the initial congestion window of {window}",
                self.flight_segments
            ),
            (Transport::Quic, Some(limit)) => {
                format!("and pacing lets only {} B go in the first round trip", count(limit))
            }
            (Transport::Quic, None) => format!(
                "and its {} datagrams do not stay under the initial congestion window of {} B",
                self.flight_segments,
                count(u64::from(window) * QuicSpec::DATAGRAM_BYTES)
            ),
        };
        Some(format!("the server's first flight is {bytes} B, {excess}{}", remedy.unwrap_or_default()))
    }
}
