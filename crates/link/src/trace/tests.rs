//! Scripted connections on a path of 50 ms each way.

use super::*;
use End::{Client, Server};

const MS: Duration = Duration::from_millis(1);

struct Script {
    start: Instant,
    trace: Trace,
}

impl Script {
    /// TCP's handshake, and a hello of 100 B at 100 ms.
    fn connected() -> Self {
        let mut script = Self { start: Instant::now(), trace: Trace::default() };
        script.send(Client, 0, 0..0).syn = true;
        script.send(Server, 50, 0..0).syn = true;
        script.send(Client, 100, 0..100);
        script
    }

    fn at(&self, ms: u32) -> Instant {
        self.start + MS * ms
    }

    fn send(&mut self, sender: End, ms: u32, stream: Range<u64>) -> &mut Packet {
        let (entered, due) = (self.at(ms), Some(self.at(ms + 50)));
        let packet = Packet {
            sender,
            entered,
            due,
            delivered: due,
            ip_bytes: 52,
            syn: false,
            stream,
            acknowledged: 0,
            data: Vec::new(),
        };
        self.trace.packets.push(packet);
        self.trace.packets.last_mut().unwrap()
    }

    /// The last packet's trigger and the round trips, if the server's writes are these times and ends.
    fn verdict(&self, writes: &[(u32, u64)]) -> (Trigger, u32) {
        let write = |&(ms, end): &(u32, u64)| Write { began: self.at(ms), end };
        let server: Vec<_> = writes.iter().map(write).collect();
        let transmissions = self.trace.transmissions([&[write(&(100, 100))], &server]);
        (transmissions.last().unwrap().trigger, self.trace.round_trips(&transmissions, self.at(10_000)))
    }
}

#[test]
fn data_that_waits_for_an_acknowledgement_costs_a_round_trip() {
    let mut script = Script::connected();
    script.send(Server, 150, 0..1000);
    assert_eq!(script.verdict(&[(150, 2000)]), (Trigger::Immediate, 2));
    script.send(Client, 200, 100..100);
    script.send(Server, 250, 1000..2000);
    assert_eq!(script.verdict(&[(150, 2000)]), (Trigger::Window, 3));
}

#[test]
fn a_slow_signature_is_not_taken_for_a_round_trip() {
    let mut script = Script::connected();
    script.send(Server, 150, 0..1000);
    script.send(Client, 200, 100..100);
    script.send(Server, 400, 1000..2000);
    assert_eq!(script.verdict(&[(150, 1000), (400, 2000)]), (Trigger::Immediate, 2));
}

#[test]
fn a_packet_that_arrives_during_a_write_with_nothing_in_flight_has_opened_no_window() {
    for (acknowledged, trigger) in [(1000, Trigger::Immediate), (0, Trigger::Window)] {
        let mut script = Script::connected();
        script.send(Server, 150, 0..1000);
        script.send(Client, 200, 100..200).acknowledged = acknowledged;
        script.send(Client, 202, 200..300).acknowledged = 1000;
        script.send(Server, 252, 1000..2000);
        assert_eq!(script.verdict(&[(150, 1000), (251, 2000)]).0, trigger);
    }
}

#[test]
fn only_a_copy_of_a_lost_segment_is_a_repair() {
    for lost in [false, true] {
        let mut script = Script::connected();
        let first = script.send(Server, 150, 0..1000);
        if lost {
            (first.due, first.delivered) = (None, None);
        }
        script.send(Server, 450, 0..1000);
        assert_eq!(script.verdict(&[(150, 1000)]).0, Trigger::Retransmission);
        assert_eq!(script.trace.repaired_a_loss(script.at(500)), lost);
    }
}

#[test]
fn a_needless_copy_that_arrives_during_a_slow_signature_costs_no_round_trip() {
    let mut script = Script::connected();
    script.send(Server, 150, 0..0);
    script.send(Client, 300, 0..100);
    script.send(Server, 400, 0..1000);
    assert_eq!(script.verdict(&[(400, 1000)]), (Trigger::Immediate, 2));
}

#[test]
fn a_flight_is_delivered_by_the_packet_that_completes_it() {
    let mut script = Script::connected();
    let lost = script.send(Server, 150, 0..1000);
    (lost.due, lost.delivered) = (None, None);
    script.send(Server, 150, 1000..2000);
    script.send(Client, 200, 100..100);
    script.send(Server, 250, 0..1000);
    script.send(Client, 300, 100..100).acknowledged = 2000;
    script.send(Server, 350, 2000..3000);
    let transmissions = script.trace.transmissions([&[], &[Write { began: script.at(150), end: 3000 }]]);
    let one_way_trips = |bytes| script.trace.one_way_trips_to_deliver_stream(&transmissions, Server, bytes);
    assert_eq!([2000, 2001, 3001].map(one_way_trips), [Some(6), Some(8), None]);
}

#[test]
fn a_datagram_follows_only_from_those_that_its_sender_had_read() {
    let mut script = Script { start: Instant::now(), trace: Trace::default() };
    script.send(Client, 0, 0..100);
    script.send(Server, 50, 0..1000);
    script.send(Client, 100, 100..100);
    script.send(Server, 200, 1000..2000);
    let one_way_trips = |read| {
        let origins = [0, 1, 1, read].map(|datagrams_read| DatagramCause { trigger: Trigger::Pacing, datagrams_read });
        script.trace.datagram_transmissions(&origins)[3].one_way_trips
    };
    assert_eq!([1, 2].map(one_way_trips), [2, 4]);
}

#[test]
fn lateness_counts_packets_that_were_due_by_then() {
    let mut script = Script::connected();
    let late = Some(script.at(207));
    script.send(Server, 150, 0..1000).delivered = late;
    assert_eq!([199, 200].map(|ms| script.trace.lateness(script.at(ms))), [Duration::ZERO, 7 * MS]);
}
