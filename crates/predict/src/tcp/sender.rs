//! One side of a Linux TCP connection in slow start.
//!
//! The congestion window counts segments, not bytes. With `TCP_NODELAY` each write that finds the window open ends in
//! a short segment, so the initial congestion window holds less than its size suggests. Once it is full, further
//! writes merge into full segments, and it doubles with each round trip.

use std::collections::VecDeque;
use std::time::Duration;

use pqshake_results::PathSpec;

use super::case::Case;
use super::receive_window;

/// A receiver acknowledges each of up to this many first segments at once, and later ones in pairs.
const QUICK_ACKS: u64 = 16;
/// On a shorter path, the next round arrives before a delayed acknowledgement has left.
const DELAYED_ACK: Duration = Duration::from_millis(60);
const MIN_RTO: Duration = Duration::from_millis(200);
/// CUBIC's HyStart does not end slow start below this window, nor for a smaller rise of the delay.
const HYSTART_MIN_SEGMENTS: u64 = 16;
const HYSTART_MIN_RISE_MS: f64 = 4.0;
const BBR_MIN_SEGMENTS: u64 = 4;
/// Linux paces no connection's first segments.
const UNPACED_SEGMENTS: u64 = 10;
/// About what the link forwards when no bandwidth is asked for.
const LINK_BIT_PER_S: u64 = 1_000_000_000;

/// One write of the TLS stack.
#[derive(Clone, Copy)]
pub(super) struct Write {
    /// The time since the write before.
    pub pause: Duration,
    pub bytes: u64,
}

/// What it took to send one flight.
pub(super) struct Flight {
    pub segments: u64,
    /// How often it waited for a window to open.
    pub extra_round_trips: u32,
    /// Whether the receive window, and not the congestion window, ended its first round.
    pub fills_receive_window: bool,
}

/// Segments that left together.
struct Burst {
    acknowledged_at: Duration,
    segments: u64,
    round: usize,
}

/// The congestion state of one side.
#[derive(Clone)]
pub(super) struct Sender<'a> {
    path: &'a PathSpec,
    bit_per_s: Option<u64>,
    case: Case,
    window: u64,
    max_in_flight: u64,
    acknowledged: u64,
    /// Once a receiver has answered data with data, it delays its acknowledgements.
    peer_has_answered: bool,
}

/// What has become of a flight so far.
#[derive(Default)]
struct Transfer {
    now: Duration,
    last_sent_at: Duration,
    waiting_bytes: u64,
    in_flight: VecDeque<Burst>,
    /// The bytes sent in each round.
    rounds: Vec<u64>,
    segments: u64,
    fills_receive_window: bool,
}

impl<'a> Sender<'a> {
    /// `bit_per_s` is the bandwidth of the direction in which it sends.
    pub fn new(path: &'a PathSpec, bit_per_s: Option<u64>, case: Case) -> Self {
        let window = u64::from(path.initcwnd_segments.max(1));
        Self { path, bit_per_s, case, window, max_in_flight: 0, acknowledged: 0, peer_has_answered: false }
    }

    /// Sends one flight, and takes its acknowledgements and the peer's answer.
    pub fn send(&mut self, writes: &[Write]) -> Flight {
        let mut transfer = Transfer { rounds: vec![0], ..Transfer::default() };
        for (index, write) in writes.iter().enumerate() {
            let written_at = transfer.now + write.pause;
            self.take_acknowledgements(&mut transfer, written_at);
            transfer.now = written_at;
            if transfer.in_flight.is_empty() {
                self.restart_after_idle(&mut transfer);
            }
            transfer.waiting_bytes += write.bytes;
            // Writes that pacing holds back merge, as those do that the window holds back.
            let is_paced = self.path.cc == "bbr"
                && transfer.segments + transfer.waiting_bytes.div_ceil(self.path.segment_bytes()) > UNPACED_SEGMENTS;
            if !(is_paced && self.case == Case::Best && index + 1 < writes.len()) {
                let round = transfer.rounds.len() - 1;
                self.transmit(&mut transfer, round);
            }
        }
        self.take_acknowledgements(&mut transfer, Duration::MAX);
        self.peer_has_answered = true;
        Flight {
            segments: transfer.segments,
            extra_round_trips: transfer.rounds.len() as u32 - 1,
            fills_receive_window: transfer.fills_receive_window,
        }
    }

    fn rtt(&self) -> Duration {
        Duration::from_secs_f64(self.path.rtt_ms / 1e3).max(Duration::from_micros(100))
    }

    /// Sends what both windows allow, as part of this round or of a later one that has begun.
    fn transmit(&mut self, transfer: &mut Transfer, round: usize) {
        let (segment, round) = (self.path.segment_bytes(), round.max(transfer.rounds.len() - 1));
        let in_flight: u64 = transfer.in_flight.iter().map(|burst| burst.segments).sum();
        let previous = round.checked_sub(1).map_or(0, |previous| transfer.rounds[previous]);
        let offered = receive_window::bytes_in_round(round, previous, self.path, self.case)
            .saturating_sub(transfer.rounds.get(round).copied().unwrap_or(0));
        let window = self.window + u64::from(self.case == Case::Best && self.may_probe());
        let mut bytes = transfer.waiting_bytes.min(window.saturating_sub(in_flight) * segment);
        if bytes > offered {
            transfer.fills_receive_window |= round == 0;
            bytes = if self.case == Case::Best { offered } else { offered / segment * segment };
        }
        if bytes == 0 {
            return;
        }
        let segments = bytes.div_ceil(segment);
        transfer.rounds.resize(round + 1, 0);
        transfer.rounds[round] += bytes;
        transfer.waiting_bytes -= bytes;
        transfer.segments += segments;
        transfer.last_sent_at = transfer.now;
        transfer.in_flight.push_back(Burst { acknowledged_at: transfer.now + self.rtt(), segments, round });
        self.max_in_flight = self.max_in_flight.max(in_flight + segments);
    }

    fn take_acknowledgements(&mut self, transfer: &mut Transfer, until: Duration) {
        while let Some(mut burst) = transfer.in_flight.pop_front_if(|burst| burst.acknowledged_at <= until) {
            transfer.now = burst.acknowledged_at;
            while let Some(next) = transfer.in_flight.pop_front_if(|next| next.acknowledged_at <= transfer.now) {
                (burst.segments, burst.round) = (burst.segments + next.segments, next.round);
            }
            if transfer.waiting_bytes > 0 && self.delays_last_acknowledgement(burst.segments) {
                burst.segments -= 1;
                let acknowledged_at = transfer.now + self.rtt();
                transfer.in_flight.push_back(Burst { acknowledged_at, segments: 1, round: burst.round });
            }
            self.grow(burst.segments);
            self.transmit(transfer, burst.round + 1);
        }
    }

    /// Whether the bottleneck is so slow that a tail loss probe, which carries new data past the window, can leave
    /// before the first acknowledgement arrives.
    fn may_probe(&self) -> bool {
        let segment_bits = 8.0 * f64::from(self.path.mtu_bytes);
        self.bit_per_s.is_some_and(|rate| segment_bits / rate as f64 > self.rtt().as_secs_f64())
    }

    fn delays_last_acknowledgement(&self, segments: u64) -> bool {
        let quick = QUICK_ACKS.min(receive_window::initial_bytes(self.path) / (2 * self.path.segment_bytes()));
        let is_quick = !self.peer_has_answered && self.acknowledged + segments <= quick;
        self.case == Case::Worst && segments > 1 && !is_quick && self.rtt() < DELAYED_ACK
    }

    fn grow(&mut self, segments: u64) {
        self.acknowledged += segments;
        let doubled = self.window + segments;
        // Linux grows only a window that is at least half used, but does so by a whole acknowledgement.
        let in_use = 2 * self.max_in_flight;
        let grown = match self.path.cc.as_str() {
            "bbr" => doubled.max(BBR_MIN_SEGMENTS),
            _ if self.case == Case::Best && self.window < in_use => doubled,
            _ => doubled.min(in_use),
        };
        self.window = self.window.max(grown.min(self.slow_start_limit()));
    }

    /// The smallest window at which slow start may end without a loss.
    fn slow_start_limit(&self) -> u64 {
        let bit_per_s = self.bit_per_s.unwrap_or(LINK_BIT_PER_S) as f64;
        let on_path = (bit_per_s / 8.0 * self.rtt().as_secs_f64() / f64::from(self.path.mtu_bytes)) as u64;
        match self.path.cc.as_str() {
            _ if self.case != Case::Worst => u64::MAX,
            "cubic" if self.path.jitter_ms > 2.0 * HYSTART_MIN_RISE_MS => HYSTART_MIN_SEGMENTS,
            "cubic" => HYSTART_MIN_SEGMENTS.max(on_path / 2),
            "bbr" => BBR_MIN_SEGMENTS.max(2 * on_path),
            _ => u64::MAX,
        }
    }

    /// With nothing in flight the receiver has room again, and each timeout that has passed halves the window.
    fn restart_after_idle(&mut self, transfer: &mut Transfer) {
        *transfer.rounds.last_mut().expect("a flight begins with a round") = 0;
        let timeouts = (transfer.now - transfer.last_sent_at).div_duration_f64(self.rtt() + MIN_RTO) as u32;
        if self.path.cc != "bbr" {
            let restart = self.window.min(self.path.initcwnd_segments.into());
            self.window = self.window.checked_shr(timeouts).unwrap_or(0).max(restart);
        }
    }
}
