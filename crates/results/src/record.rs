//! The lines of `results.jsonl`.

use pqshake_catalogue::{Kind, StandardisationStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units::{count, plural};
use crate::{
    Calls, Environment, FailureCount, Flight, Footprint, Peer, Plan, PrimitiveTrial, QuicSpec, Sample, Side, Sides,
    TimeSlice, Transport,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Record {
    /// The first line, and only that.
    Run(Box<Header>),
    Trial {
        cell: usize,
        trial: Box<Trial>,
    },
    Peer {
        cell: usize,
        peer: Box<Peer>,
    },
    /// The packets of one untimed connection.
    Timeline {
        cell: usize,
        flights: Vec<Flight>,
    },
    Samples(Batch),
    #[serde(rename = "slice")]
    TimeSlice(Box<TimeSlice>),
    Footprint {
        cell: usize,
        elapsed_ms: u64,
        #[serde(flatten)]
        sides: Sides<Footprint>,
    },
    /// A cell that cannot be sampled, or not any further.
    Ended {
        cell: usize,
        ending: EndStatus,
    },
    PrimitiveTrial {
        primitive: usize,
        trial: Box<PrimitiveTrial>,
    },
    Calls(Calls),
    PrimitiveEnded {
        primitive: usize,
        ending: EndStatus,
    },
    /// `--resume` took the run up again.
    Resumed {
        environment: Box<Environment>,
    },
    /// Sampling has reached its goal or its budget.
    Complete {
        elapsed_ms: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub environment: Environment,
    pub plan: Plan,
}

/// The samples of one cell in one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub cell: usize,
    /// Unique within a run. Batches with the same number were taken side by side.
    pub round: u32,
    /// Which of the plan's workers took it, from 0.
    pub repeat: u32,
    /// The run's time so far, summed over resumptions.
    pub elapsed_ms: u64,
    pub samples: Vec<Sample>,
    /// Present if the round was a whole window. The samples are then every nth of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Those completed within it.
    pub connections: u64,
    /// With the one that passed its end.
    pub attempts: u64,
    pub failures: Vec<FailureCount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Unsupported,
    Failed,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Unsupported => "unsupported",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndStatus {
    pub status: Status,
    pub reason: String,
}

impl EndStatus {
    pub fn unsupported(reason: impl ToString) -> Self {
        Self { status: Status::Unsupported, reason: reason.to_string() }
    }

    pub fn failed(reason: impl ToString) -> Self {
        Self { status: Status::Failed, reason: reason.to_string() }
    }
}

/// What one untimed handshake in memory showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// In the order sent, up to the client's Finished.
    pub messages: Vec<Message>,
    pub ticket_bytes: u64,
    pub retried: bool,
    /// A QUIC server had to wait until the client's address was validated.
    #[serde(default)]
    pub amplification_wait: bool,
    pub predicted: Prediction,
    pub implementations: Vec<Implementation>,
    /// What was assumed about the chain.
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

impl Trial {
    pub fn bytes(&self) -> Sides<u64> {
        Sides::each(|side| {
            self.messages.iter().filter(|message| message.sender == side).map(|message| message.bytes).sum()
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub sender: Side,
    pub name: String,
    /// With its share of record headers and tags.
    pub bytes: u64,
    /// What fills it. The parts sum to `bytes`.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub name: String,
    pub bytes: u64,
}

/// From a model of the transport, not from a measurement. A cell that is not on an emulated path is
/// modelled with the default MTU and initial window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prediction {
    pub round_trips: u32,
    /// Set where timing decides the count as well as sizes. `round_trips` is then only one count of the range.
    #[serde(default)]
    pub min_round_trips: Option<u32>,
    /// The other end of that range, if it has one.
    #[serde(default)]
    pub max_round_trips: Option<u32>,
    /// The server's flight that ends in Finished.
    pub flight_bytes: u64,
    pub flight_segments: u32,
    /// How much that flight can grow before it takes another round trip.
    pub margin_bytes: u64,
    /// How much it must shrink to take one fewer; `None` if it fits the initial window.
    pub excess_bytes: Option<u64>,
    /// The smallest initial window that removes a round trip; `None` if none does.
    pub saving_initcwnd_segments: Option<u32>,
    pub initcwnd_segments: u32,
    pub mtu_bytes: u32,
    /// Set where QUIC's limit of three times what the server received binds before its window does.
    #[serde(default)]
    pub amplification_limit_bytes: Option<u64>,
    /// Set where QUIC's pacing binds first: what it lets go within the first round trip.
    #[serde(default)]
    pub pacing_limit_bytes: Option<u64>,
    /// Set where the flight passes the first receive window of a TCP client before it fills the congestion window.
    #[serde(default)]
    pub receive_window_bytes: Option<u64>,
}

impl Prediction {
    /// The count, or its range where it is not exact: "3", "3 to 4" or "3 or more".
    pub fn round_trips_text(&self) -> String {
        match (self.min_round_trips, self.max_round_trips) {
            (None, _) => self.round_trips.to_string(),
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("{min} or more"),
        }
    }

    /// What bounds the server's first flight.
    pub fn limit(&self) -> &'static str {
        match (self.amplification_limit_bytes, self.pacing_limit_bytes) {
            (Some(_), _) => "the amplification limit",
            (None, Some(_)) => "what pacing lets go in a round trip",
            (None, None) if self.receive_window_bytes.is_some() => "the client's receive window",
            (None, None) => "the initial window",
        }
    }

    /// A sentence on the server's flight, if that passes its limit.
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
                    "with a token it would wait for the window or for pacing instead, so the remedy is a smaller flight"
                        .into()
                }
                window if window > self.initcwnd_segments => format!(
                    "it passes the initial window too, so saving the round trip takes `--validation token --initcwnd {window}`"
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
        let over = plural(self.flight_segments.saturating_sub(self.initcwnd_segments).into(), "segment");
        let (bytes, window) = (count(self.flight_bytes), self.initcwnd_segments);
        let remedy =
            self.saving_initcwnd_segments.map(|window| format!("; `--initcwnd {window}` removes a round trip"));
        let excess = match (transport, self.pacing_limit_bytes) {
            (Transport::Tcp, _) => format!("{over} over the initial window of {window}"),
            (Transport::Quic, Some(limit)) => {
                format!("and pacing lets only {} B go in the first round trip", count(limit))
            }
            (Transport::Quic, None) => format!(
                "and its {} datagrams do not stay under the initial window of {} B",
                self.flight_segments,
                count(u64::from(window) * QuicSpec::DATAGRAM_BYTES)
            ),
        };
        Some(format!("the server's first flight is {bytes} B, {excess}{}", remedy.unwrap_or_default()))
    }
}

/// The code that ran an algorithm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Implementation {
    pub algorithm: String,
    pub revision: String,
    #[schemars(with = "String")]
    pub kind: Kind,
    #[schemars(with = "String")]
    pub standing: StandardisationStatus,
    pub implementation: String,
    /// Whether it uses vector instructions or assembly; `None` if its maker does not say.
    pub optimized: Option<bool>,
    /// Why the code is known to be slow, if it is.
    pub slow_code: Option<String>,
    /// The code is not the stack's own.
    pub borrowed: bool,
}
