//! A reply takes as many round trips over the link as it does between two Linux machines.

mod plain_tcp;

use std::time::{Duration, Instant};

use plain_tcp::{Rig, shape};
use pqshake_link::Write;

fn main() {
    let mut rig = Rig::start();
    let by_congestion_window = [(14_480, 10, 2), (14_481, 10, 3), (43_440, 10, 3), (43_441, 10, 4), (45_000, 40, 2)];
    let by_receive_window = [(63_000, 100, 2), (66_000, 100, 3)];
    for (bytes, initcwnd, round_trips) in by_congestion_window.into_iter().chain(by_receive_window) {
        let (time, counted) = quickest(&mut rig, bytes, initcwnd);
        assert_eq!(counted, round_trips, "{bytes} B with a window of {initcwnd}");
        assert!(time.as_millis() >= (200 * round_trips).into(), "{bytes} B took only {time:?}");
        println!("{bytes} B with a window of {initcwnd} take {counted} round trips ... ok");
    }

    // Even a receive window of the whole default buffer would need 17 round trips, were it not autotuned.
    let (_, counted) = quickest(&mut rig, 2_000_000, 1000);
    assert!((5..17).contains(&counted), "2 MB took {counted} round trips");
    println!("the receive window grows, so that 2 MB take {counted} round trips ... ok");
}

/// The time and the round trips to connect and fetch a reply.
fn quickest(rig: &mut Rig, bytes: u32, initcwnd: u32) -> (Duration, u32) {
    // Other work can only slow a connection, so the quickest of a few is the one to judge.
    let attempt = |_| {
        let mut connection = rig.connect([shape(200), shape(200)], initcwnd);
        connection.fetch(bytes);
        let (time, trace) = (connection.start.elapsed(), rig.link.close(rig.port));
        let reply = trace.packets.iter().find(|packet| packet.stream.end > 4).unwrap();
        let writes = [Write { began: reply.entered, end: bytes.into() }];
        (time, trace.round_trips(&trace.transmissions([&[], &writes]), Instant::now()))
    };
    (0..2).map(attempt).min().unwrap()
}
