//! A reply takes as many round trips over the link as it does between two Linux machines.

mod plain_tcp;

use std::time::Instant;

use plain_tcp::{Rig, shape};
use pqshake_link::Write;

fn main() {
    let mut rig = Rig::start();
    for (bytes, initcwnd, round_trips) in
        [(14_480, 10, 2), (14_481, 10, 3), (43_440, 10, 3), (43_441, 10, 4), (45_000, 40, 2)]
    {
        // Other work can only slow a connection, so the quickest of a few is the one to judge.
        let attempt = |_| {
            let mut connection = rig.connect([shape(200), shape(200)], initcwnd);
            connection.fetch(bytes);
            let (time, trace) = (connection.start.elapsed(), rig.link.close(rig.port));
            let reply = trace.packets.iter().find(|packet| packet.stream.end > 4).unwrap();
            let writes = [Write { began: reply.entered, end: bytes.into() }];
            (time, trace.round_trips(&trace.sendings([&[], &writes]), Instant::now()))
        };
        let (time, counted) = (0..2).map(attempt).min().unwrap();
        assert_eq!(counted, round_trips, "{bytes} B with a window of {initcwnd}");
        assert!(time.as_millis() >= (200 * round_trips).into(), "{bytes} B took only {time:?}");
        println!("{bytes} B with a window of {initcwnd} take {counted} round trips ... ok");
    }
}
