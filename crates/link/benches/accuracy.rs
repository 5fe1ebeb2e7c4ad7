//! How close the link comes to the delay, loss and bandwidth asked of it, by clocks and counters
//! that are not its own.

#[path = "../tests/plain_tcp/mod.rs"]
mod plain_tcp;

use std::time::Duration;

use plain_tcp::{Rig, shape};
use pqshake_link::{End, Shaping};

/// No flow is closed: a teardown that the link no longer carried would count as loss.
fn main() {
    let mut rig = Rig::start();
    delay(&mut rig);
    replies(&mut rig);
    loss(&mut rig);
    bandwidth(&mut rig);
}

fn sorted_ms(times: impl Iterator<Item = Duration>) -> Vec<f64> {
    let mut times: Vec<_> = times.map(|time| time.as_secs_f64() * 1e3).collect();
    times.sort_by(f64::total_cmp);
    times
}

fn delay(rig: &mut Rig) {
    println!("Error of one round trip (target: median under 0.5 ms)");
    for (rtt_ms, count) in [(1, 1000), (10, 300), (100, 100)] {
        let mut connection = rig.connect([shape(rtt_ms), shape(rtt_ms)], 10);
        let times = sorted_ms((0..count).map(|_| connection.fetch(1)));
        let [median, p99] = [50, 99].map(|percent| times[(count - 1) * percent / 100] - rtt_ms as f64);
        println!("  {rtt_ms:>3} ms: median {median:+.3} ms, p99 {p99:+.3} ms");
    }
}

fn replies(rig: &mut Rig) {
    println!("Connect and one reply at 100 ms, median of 5");
    for (bytes, initcwnd) in [(14_480, 10), (14_481, 10), (43_440, 10), (43_441, 10), (45_000, 40)] {
        let times = sorted_ms((0..5).map(|_| {
            let mut connection = rig.connect([shape(100), shape(100)], initcwnd);
            connection.fetch(bytes);
            connection.start.elapsed()
        }));
        println!("  {bytes} B, window {initcwnd}: {:.1} ms", times[2]);
    }
}

/// The packets that the server's device has sent, and that the client's has received.
fn kernel_counts(rig: &Rig) -> [f64; 2] {
    [(End::Server, 10), (End::Client, 2)].map(|(end, column)| {
        rig.link.join(end).unwrap();
        let devices = std::fs::read_to_string("/proc/thread-self/net/dev").unwrap();
        let device = devices.lines().find(|line| line.contains("path:")).unwrap();
        device.split_whitespace().nth(column).unwrap().parse().unwrap()
    })
}

fn loss(rig: &mut Rig) {
    println!("Loss by the devices' counters (target: within the 95% binomial interval)");
    for loss in [0.001, 0.01, 0.03] {
        let before = kernel_counts(rig);
        let mut connection = rig.connect(
            [shape(0), Shaping { loss, bit_per_s: Some(200_000_000), queue_packets: usize::MAX, ..shape(0) }],
            10,
        );
        connection.fetch(30_000_000);
        std::thread::sleep(Duration::from_millis(100));
        let [sent, received] = kernel_counts(rig);
        let (sent, received) = (sent - before[0], received - before[1]);
        let half = 1.96 * (loss * (1.0 - loss) / sent).sqrt();
        let [asked, seen, half] = [loss, 1.0 - received / sent, half].map(|share| 100.0 * share);
        println!("  {asked:.1}% ± {half:.3}: {seen:.3}% of {sent} packets");
    }
}

fn bandwidth(rig: &mut Rig) {
    println!("IP bytes a second over 4 s at 10 ms, less the request's round trip, median of 5 (target: within 5%)");
    for mbit in [1, 10, 100] {
        let limited = Shaping { bit_per_s: Some(u64::from(mbit) * 1_000_000), queue_packets: 100, ..shape(10) };
        let bytes = mbit * 500_000;
        let times = sorted_ms((0..5).map(|_| rig.connect([shape(10), limited.clone()], 10).fetch(bytes)));
        let seconds = (times[2] - 10.0) / 1e3;
        let rate = f64::from(bytes) * 8e-6 * 1500.0 / 1448.0 / seconds;
        println!("  {mbit:>3} Mbit/s: {rate:.3} ({:+.1}%)", 100.0 * (rate / f64::from(mbit) - 1.0));
    }
}
