//! The messages of one recorded handshake, and what fills each.

use pqshake_link::Trigger;
use pqshake_results::{Message, Part, Side, Sides, Transport};
use pqshake_tls::Role;
use pqshake_tls::dissect::{self, Content, DissectError};
use pqshake_tls::pki::Certificate;

use crate::connection::{Attempt, Materials};

pub(crate) struct Transcript {
    /// In the order sent.
    pub messages: Vec<Message>,
    pub ticket_bytes: u64,
    /// The sizes of the writes of the last ClientHello, and of the server's answer to it.
    pub flights: Sides<Vec<u64>>,
    pub amplification_wait: bool,
    /// In each side's CertificateVerify.
    pub signature_bytes: Sides<Option<u64>>,
}

impl Transcript {
    /// The attempt must have kept its bytes.
    pub fn of(attempt: &Attempt, materials: &Materials, key_log: &str) -> Result<Self, DissectError> {
        let dissected = |side, role| {
            let recorded = &attempt.outcomes[side].meter.recorded;
            match materials.cell.transport {
                Transport::Tcp => dissect::messages(recorded, role, materials.cell.cipher, key_log),
                Transport::Quic => Ok(dissect::bare_messages(recorded)),
            }
        };
        let sent =
            Sides { client: dissected(Side::Client, Role::Client)?, server: dissected(Side::Server, Role::Server)? };

        // Each message with the moment of the write that ended it, which orders the two sides.
        let mut timed = Vec::new();
        let mut flights = Sides::<Vec<u64>>::default();
        for side in Side::BOTH {
            let writes = &attempt.outcomes[side].meter.writes;
            let (mut offset, mut flight) = (0, 0..0);
            for message in &sent[side] {
                let (start, end) = (offset, offset + message.bytes + message.framing_bytes);
                offset = end;
                match (side, message.name) {
                    (_, "ClientHello" | "ServerHello") => flight = start..end,
                    (Side::Server, "Finished") => flight.end = end,
                    _ => {}
                }
                let write = writes.iter().find(|write| write.end >= end).map(|write| write.began);
                timed.push((
                    write,
                    Message {
                        sender: side,
                        name: message.name.into(),
                        bytes: end - start,
                        parts: parts(message, side, materials),
                    },
                ));
            }
            let ends = writes.iter().map(|write| write.end.clamp(flight.start, flight.end));
            let sizes = ends.scan(flight.start, |previous, end| Some(end - std::mem::replace(previous, end)));
            flights[side] = sizes.filter(|&size| size > 0).collect();
        }
        timed.sort_by_key(|(write, _)| *write);

        let signature =
            |content: &Content| if let Content::Signature { bytes } = content { Some(*bytes) } else { None };
        Ok(Self {
            messages: timed.into_iter().map(|(_, message)| message).collect(),
            ticket_bytes: attempt.outcomes.server.handshake_sent - attempt.outcomes.client.handshake_received,
            flights,
            amplification_wait: (attempt.outcomes.server.datagrams.iter())
                .any(|datagram| datagram.trigger == Trigger::Amplification && !datagram.messages.is_empty()),
            signature_bytes: Sides::each(|side| {
                sent[side].iter().flat_map(|message| &message.contents).find_map(signature)
            }),
        })
    }
}

fn parts(message: &dissect::Message, sender: Side, materials: &Materials) -> Vec<Part> {
    let catalogue = &*materials.algorithms;
    let mut parts = Vec::new();
    let mut add = |name: String, bytes| parts.push(Part { name, bytes });
    for (index, content) in message.contents.iter().enumerate() {
        match content {
            Content::KeyShare { group, bytes } => {
                let mut known = std::iter::once(&materials.kex).chain(&catalogue.key_exchanges).map(|kex| &kex.about);
                let name = known.find(|about| about.code_point == *group).map_or("unknown", |about| &about.name);
                add(format!("key share ({name})"), *bytes);
            }
            Content::Ticket { bytes } => add("ticket and binder".into(), *bytes),
            Content::Signature { bytes } => {
                add(
                    format!(
                        "signature ({})",
                        materials.chain_of(sender).map_or("unknown", |chain| &chain.sig.about.name)
                    ),
                    *bytes,
                );
            }
            Content::Certificate { der } => {
                let tier = if index == 0 { "leaf".into() } else { format!("intermediate {index}") };
                if let Ok(info) = Certificate::from_der(der).map(|certificate| certificate.info(catalogue)) {
                    add(format!("{tier}: key ({})", info.key_algorithm), info.key_bytes);
                    add(format!("{tier}: signature ({})", info.signature_algorithm), info.signature_bytes);
                    add(format!("{tier}: transparency stamps"), info.sct_bytes);
                    add(
                        format!("{tier}: names and extensions"),
                        info.bytes - info.key_bytes - info.signature_bytes - info.sct_bytes,
                    );
                }
            }
        }
    }
    let other = message.bytes - parts.iter().map(|part| part.bytes).sum::<u64>();
    parts.extend(
        [("other fields", other), ("record framing", message.framing_bytes)]
            .map(|(name, bytes)| Part { name: name.into(), bytes }),
    );
    parts.retain(|part| part.bytes > 0);
    parts
}
