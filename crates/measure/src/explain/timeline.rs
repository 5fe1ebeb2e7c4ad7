//! Groups the packets of a connection into flights, each with what its sender was waiting for.

use std::ops::Range;
use std::time::{Duration, Instant};

use pqshake_link::{Packet, Sending, Trigger};
use pqshake_results::units::figure;
use pqshake_results::{Flight, PacketLine, Side, Sides, Trial, Wait};

use crate::sockets::Ended;

/// A shorter computation is not worth a line of its own.
const NOTABLE: Duration = Duration::from_millis(1);

/// What is known of one side at a point in the trace.
#[derive(Default)]
struct Sender {
    /// Its latest flight of data and of bare acknowledgements, each with how that began.
    latest: [Option<(usize, Sending)>; 2],
    last_data: Option<Instant>,
}

pub(crate) fn flights(ended: &Ended, trial: &Trial) -> Vec<Flight> {
    let packets = ended.trace.as_ref().map_or(&[][..], |trace| &trace.packets);
    let ms = |at: Instant| at.saturating_duration_since(ended.attempt.start).as_secs_f64() * 1e3;
    let layouts = Sides::each(|side| layout(side, trial));
    let mut senders = Sides::<Sender>::default();
    let mut flights: Vec<Flight> = Vec::new();
    for (index, (packet, sending)) in packets.iter().zip(ended.sendings()).enumerate() {
        let side = Side::BOTH[packet.sender as usize];
        let sender = &mut senders[side];
        let is_ack = packet.is_bare_ack();
        let earlier = &packets[..index];
        let busy = (sending.trigger == Trigger::Prompt && !is_ack)
            .then(|| busy_time(packet, earlier, sender.last_data))
            .flatten();

        let latest = &mut sender.latest[usize::from(is_ack)];
        let continues = |(_, began): &(usize, Sending)| {
            let repeats = |sending: &Sending| sending.trigger == Trigger::Retransmission;
            began.crossings == sending.crossings && repeats(began) == repeats(&sending) && busy.is_none() && !packet.syn
        };
        let flight = latest.filter(continues).map_or_else(
            || {
                let (wait, reason) = wait(packet, sending, busy, earlier, trial);
                flights.push(Flight { sender: side, wait, reason, packets: Vec::new() });
                latest.insert((flights.len() - 1, sending)).0
            },
            |(flight, _)| flight,
        );
        flights[flight].packets.push(PacketLine {
            sent_ms: ms(packet.entered),
            arrived_ms: packet.delivered.map(ms),
            lost: packet.due.is_none(),
            ip_bytes: packet.ip_bytes,
            payload_bytes: packet.stream.end - packet.stream.start,
            carries: carries(packet, side, &layouts[side]),
        });
        if !is_ack {
            sender.last_data = Some(packet.entered);
        }
    }
    flights
}

/// How long the sender took over a packet after it last sent or received data, if that is notable.
fn busy_time(packet: &Packet, earlier: &[Packet], last_sent: Option<Instant>) -> Option<Duration> {
    let heard = earlier.iter().rev().filter(|other| other.sender != packet.sender && !other.is_bare_ack());
    let heard = heard.filter_map(|other| other.delivered).find(|&at| at <= packet.entered);
    Some(packet.entered - heard.max(last_sent)?).filter(|&time| time >= NOTABLE && !packet.syn)
}

fn wait(
    packet: &Packet,
    sending: Sending,
    busy: Option<Duration>,
    earlier: &[Packet],
    trial: &Trial,
) -> (Wait, String) {
    let side = Side::BOTH[packet.sender as usize];
    let (name, ms) = (side.name(), |time: Duration| figure(time.as_secs_f64() * 1e3));
    match (sending.trigger, busy) {
        _ if packet.is_bare_ack() => (Wait::Nothing, String::new()),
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
        (Trigger::Window, _) => {
            let in_first_flight = side == Side::Server && packet.stream.start < trial.bytes().server;
            let overflow = trial.predicted.overflow().filter(|_| in_first_flight);
            (
                Wait::Window,
                overflow.unwrap_or_else(|| {
                    format!("the {name}'s congestion window was full, so it waited for acknowledgements")
                }),
            )
        }
        (Trigger::Pacing, _) => {
            (Wait::Pacing, format!("the {name}'s TCP held this back, to pace it or until a timer ran out"))
        }
        (Trigger::Prompt, Some(busy)) => (Wait::Cpu, format!("the {name} computed for {} ms", ms(busy))),
        (Trigger::Prompt, None) if earlier.is_empty() => {
            (Wait::Nothing, "TCP connects first, which takes a round trip".into())
        }
        (Trigger::Prompt, None) => (Wait::Peer, format!("the {name} answers the {}", side.peer().name())),
    }
}

/// What lies where in one side's stream.
fn layout(side: Side, trial: &Trial) -> Vec<(&str, Range<u64>)> {
    let messages = trial
        .messages
        .iter()
        .filter(|message| message.sender == side)
        .map(|message| (message.name.as_str(), message.bytes));
    let after: &[_] = match side {
        Side::Client => &[("request", u64::MAX)],
        Side::Server => &[("NewSessionTicket", trial.ticket_bytes), ("response", u64::MAX)],
    };
    let place = |offset: &mut u64, (name, bytes)| {
        let start = std::mem::replace(offset, offset.saturating_add(bytes));
        Some((name, start..*offset))
    };
    messages.chain(after.iter().copied()).scan(0, place).collect()
}

fn carries(packet: &Packet, side: Side, layout: &[(&str, Range<u64>)]) -> Vec<String> {
    match side {
        _ if packet.is_bare_ack() => vec!["ACK".into()],
        Side::Client if packet.syn => vec!["SYN".into()],
        Side::Server if packet.syn => vec!["SYN-ACK".into()],
        _ => {
            let overlaps = |place: &Range<u64>| place.start < packet.stream.end && packet.stream.start < place.end;
            layout.iter().filter(|(_, place)| overlaps(place)).map(|(name, _)| (*name).into()).collect()
        }
    }
}
