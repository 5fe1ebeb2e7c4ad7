//! Groups the packets of a connection into flights, each with what its sender was waiting for.

use std::ops::Range;
use std::time::{Duration, Instant};

use pqshake_link::{Packet, Transmission, Trigger};
use pqshake_net::{Datagram, quic};
use pqshake_results::units::figure;
use pqshake_results::{Flight, PacketLine, Side, Sides, Transport, Trial, Wait};

use super::sample::{datagrams, transmissions, trigger};
use super::sockets::Finished;

/// A shorter computation is not worth a line of its own.
const NOTABLE: Duration = Duration::from_millis(1);

/// What is known of one side at a point in the trace.
#[derive(Default)]
struct Sender {
    /// Its latest flight of data and of bare acknowledgements, each with how that began.
    latest: [Option<(usize, Transmission)>; 2],
    last_data: Option<Instant>,
}

/// The flights of a connection on an emulated path.
pub(super) fn flights(finished: &Finished, trial: &Trial, transport: Transport) -> Vec<Flight> {
    let Finished { attempt, trace: Some(trace), .. } = finished else { return Vec::new() };
    let packets = &trace.packets;
    let ms = |at: Instant| at.saturating_duration_since(attempt.start).as_secs_f64() * 1e3;
    let layouts = Sides::each(|side| layout(side, trial, &attempt.outcomes[side].meter.early));
    let datagrams = datagrams(trace, attempt);
    let mut senders = Sides::<Sender>::default();
    let mut flights: Vec<Flight> = Vec::new();
    for (index, (packet, transmission)) in packets.iter().zip(transmissions(trace, attempt)).enumerate() {
        let side = Side::BOTH[packet.sender as usize];
        let sender = &mut senders[side];
        let is_ack = packet.is_pure_ack();
        let earlier = &packets[..index];
        let is_prompt_data = transmission.trigger == Trigger::Immediate && !is_ack;
        let busy = if is_prompt_data { busy_time(packet, earlier, sender.last_data, datagrams[index]) } else { None };

        let latest = &mut sender.latest[usize::from(is_ack)];
        let continues = |(_, began): &(usize, Transmission)| {
            // On TCP the reason is inferred, and holds only for the first packet that it lets go.
            let kind = |transmission: &Transmission| {
                Some(transmission.trigger)
                    .filter(|&trigger| trigger == Trigger::Retransmission || transport == Transport::Quic)
            };
            began.one_way_trips == transmission.one_way_trips
                && kind(began) == kind(&transmission)
                && busy.is_none()
                && !packet.syn
        };
        let flight = latest.filter(continues).map_or_else(
            || {
                let (wait, reason) = datagrams[index]
                    .and_then(|datagram| quic_wait(packet, datagram, earlier, trial))
                    .unwrap_or_else(|| wait(packet, transmission, busy, earlier, trial));
                flights.push(Flight { sender: side, wait, reason, packets: Vec::new() });
                latest.insert((flights.len() - 1, transmission)).0
            },
            |(flight, _)| flight,
        );
        flights[flight].packets.push(PacketLine {
            sent_ms: ms(packet.entered),
            arrived_ms: packet.delivered.map(ms),
            lost: packet.due.is_none(),
            ip_bytes: packet.ip_bytes,
            payload_bytes: datagrams[index]
                .map_or(packet.stream.end - packet.stream.start, |_| packet.ip_bytes - quic::HEADER_BYTES),
            carries: datagrams[index].map_or_else(
                || segment_contents(packet, side, &layouts[side]),
                |datagram| datagram_contents(datagram, &layouts[side]),
            ),
        });
        if !is_ack {
            sender.last_data = Some(packet.entered);
        }
    }
    flights
}

/// How long the sender took over a packet after it last sent or received data, if that is notable.
fn busy_time(
    packet: &Packet,
    earlier: &[Packet],
    last_sent: Option<Instant>,
    datagram: Option<&Datagram>,
) -> Option<Duration> {
    // QUIC may answer an acknowledgement with more than one, such as a token.
    let answers_acks = datagram.is_some_and(|datagram| datagram.messages.is_empty());
    let received =
        earlier.iter().rev().filter(|other| other.sender != packet.sender && (answers_acks || !other.is_pure_ack()));
    let received = received.filter_map(|other| other.delivered).find(|&at| at <= packet.entered);
    Some(packet.entered - received.max(last_sent)?).filter(|&time| time >= NOTABLE && !packet.syn)
}

/// What the sender of a QUIC datagram waited for; `None` where the reason is the same as on TCP.
fn quic_wait(packet: &Packet, datagram: &Datagram, earlier: &[Packet], trial: &Trial) -> Option<(Wait, String)> {
    let side = Side::BOTH[packet.sender as usize];
    let (name, sent_before) =
        (side.name(), || earlier.iter().filter(|other| other.sender == packet.sender && !other.is_pure_ack()));
    let held = sent_before()
        .next_back()
        .map(|last| figure((packet.entered - last.entered).as_secs_f64() * 1e3))
        .unwrap_or_default();
    let in_first_flight = side == Side::Server && !datagram.messages.is_empty();
    let overflow = |amplified: bool| {
        let applies = in_first_flight
            && trial.predicted.amplification_limit_bytes.is_some() == amplified
            && trial.predicted.pacing_limit_bytes.is_none();
        trial.predicted.overflow(Transport::Quic).filter(|_| applies).map(|why| format!(": {why}")).unwrap_or_default()
    };
    Some(match trigger(datagram) {
        _ if packet.is_pure_ack() => return None,
        Trigger::Amplification => {
            (Wait::Amplification, format!("the amplification limit held the server for {held} ms{}", overflow(true)))
        }
        Trigger::Window => {
            (Wait::Window, format!("the congestion window held the {name} for {held} ms{}", overflow(false)))
        }
        Trigger::Pacing => {
            (Wait::Pacing, format!("pacing held the {name} for {held} ms, though its congestion window had room"))
        }
        Trigger::Retransmission => {
            let why = if sent_before().any(|other| other.due.is_none()) { "was lost" } else { "went unanswered" };
            (Wait::Retransmission, format!("a packet {why}, and the {name} sent its data again"))
        }
        Trigger::Immediate if earlier.is_empty() => {
            (Wait::Nothing, "QUIC needs no round trip of its own, so the client begins".into())
        }
        Trigger::Immediate if datagram.others == ["Retry"] => {
            (Wait::Peer, "the server validates the client's address with a Retry, which takes a round trip".into())
        }
        Trigger::Immediate => return None,
    })
}

/// What the sender of a packet waited for.
fn wait(
    packet: &Packet,
    transmission: Transmission,
    busy: Option<Duration>,
    earlier: &[Packet],
    trial: &Trial,
) -> (Wait, String) {
    let side = Side::BOTH[packet.sender as usize];
    let (name, ms) = (side.name(), |time: Duration| figure(time.as_secs_f64() * 1e3));
    match (transmission.trigger, busy) {
        _ if packet.is_pure_ack() => (Wait::Nothing, String::new()),
        (Trigger::Retransmission, _) => {
            let same = |other: &&Packet| {
                other.sender == packet.sender
                    && if packet.syn { other.syn } else { other.stream.contains(&packet.stream.start) }
            };
            let before = earlier.iter().rfind(same).unwrap_or(packet);
            let why = if before.due.is_none() { "was lost" } else { "went unanswered" };
            (
                Wait::Retransmission,
                format!(
                    "a packet {why}, and the {name} sent it again after {} ms",
                    ms(packet.entered - before.entered)
                ),
            )
        }
        (Trigger::Window | Trigger::Amplification, _) => {
            let in_first_flight = side == Side::Server && packet.stream.start < trial.bytes().server;
            let overflow = trial.predicted.overflow(Transport::Tcp).filter(|_| in_first_flight);
            (
                Wait::Window,
                overflow.unwrap_or_else(|| {
                    format!("the {name}'s congestion window or its peer's receive window was full, so it waited for acknowledgements")
                }),
            )
        }
        (Trigger::Pacing, _) => {
            (Wait::Pacing, format!("the {name}'s TCP held this back, to pace it or until a timer ran out"))
        }
        (Trigger::Immediate, Some(busy)) => (Wait::Cpu, format!("the {name} computed for {} ms", ms(busy))),
        (Trigger::Immediate, None) if earlier.is_empty() => {
            (Wait::Nothing, "TCP connects first, which takes a round trip".into())
        }
        (Trigger::Immediate, None) => (Wait::Peer, format!("the {name} answers the {}", side.peer().name())),
    }
}

/// The name and the place of each message in one side's stream.
fn layout<'a>(side: Side, trial: &'a Trial, early: &Range<u64>) -> Vec<(&'a str, Range<u64>)> {
    let mut messages: Vec<_> = trial
        .messages
        .iter()
        .filter(|message| message.sender == side)
        .map(|message| (message.name.as_str(), message.bytes))
        .collect();
    let end_of_early_data = messages.iter().position(|(name, _)| *name == "EndOfEarlyData");
    let name = if side == Side::Client { "request (0-RTT)" } else { "response" };
    if !early.is_empty() {
        messages.insert(end_of_early_data.unwrap_or(messages.len()), (name, early.end - early.start));
    }
    let after: &[_] = match side {
        Side::Client => &[("request", u64::MAX)],
        Side::Server => &[("NewSessionTicket", trial.ticket_bytes), ("response", u64::MAX)],
    };
    let place = |offset: &mut u64, (name, bytes)| {
        let start = std::mem::replace(offset, offset.saturating_add(bytes));
        Some((name, start..*offset))
    };
    messages.into_iter().chain(after.iter().copied()).scan(0, place).collect()
}

fn segment_contents(packet: &Packet, side: Side, layout: &[(&str, Range<u64>)]) -> Vec<String> {
    match side {
        _ if packet.is_pure_ack() => vec!["ACK".into()],
        Side::Client if packet.syn => vec!["SYN".into()],
        Side::Server if packet.syn => vec!["SYN-ACK".into()],
        _ => within(std::slice::from_ref(&packet.stream), layout).collect(),
    }
}

fn datagram_contents(datagram: &Datagram, layout: &[(&str, Range<u64>)]) -> Vec<String> {
    let bare = datagram.is_bare().then_some(if datagram.is_probe { "PING" } else { "ACK" });
    within(&datagram.messages, layout).chain(datagram.others.iter().copied().chain(bare).map(String::from)).collect()
}

fn within(pieces: &[Range<u64>], layout: &[(&str, Range<u64>)]) -> impl Iterator<Item = String> {
    let overlaps = |place: &Range<u64>| pieces.iter().any(|piece| place.start < piece.end && piece.start < place.end);
    layout.iter().filter(move |(_, place)| overlaps(place)).map(|(name, _)| (*name).into())
}
