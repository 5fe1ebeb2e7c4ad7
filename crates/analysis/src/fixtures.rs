//! Builds runs in memory for unit tests, with samples that the test chooses.

use std::time::Duration;

use pqshake_catalogue::Catalogue;
use pqshake_results::{
    Batch, Cause, Cell, ConnectionCounts, Environment, Failure, FailureCount, Goal, Header, LoadModel, LoadPhase,
    LoadSpec, Measurement, Network, PathSample, PathSpec, Phase, Plan, PlannedCell, Prediction, RampState, Run, Sample,
    Side, Sides, TimeSlice, Trial, Usage,
};

use crate::source::Source;

/// The rounds of each cell of a [`timed`] run, with one sample in each.
pub const ROUNDS: u32 = 12;

/// A cell on loopback, whose chain has this algorithm throughout.
pub fn cell(kex: &str, sig: &str) -> Cell {
    let mut cell = Cell { kex: kex.into(), sig: sig.into(), network: Network::Loopback, ..Cell::default() };
    cell.chain.signatures = vec![sig.into(); 3];
    cell
}

/// X25519 with ECDSA.
pub fn classical() -> Cell {
    cell("X25519", "ECDSA-P256")
}

/// X25519MLKEM768 with ECDSA.
pub fn hybrid() -> Cell {
    cell("X25519MLKEM768", "ECDSA-P256")
}

/// The cell on an emulated path that is named 4g.
pub fn on_4g(cell: Cell) -> Cell {
    let path = PathSpec { rtt_ms: 50.0, ..PathSpec::default() };
    Cell { network: Network::Emulated { name: "4g".into(), path }, ..cell }
}

/// A complete run without samples, in which the first cell is the baseline of all.
pub fn planned(cells: &[Cell]) -> Run {
    let goal = Goal::Samples(ROUNDS.into());
    let plan =
        |cell: &Cell| PlannedCell { cell: cell.clone(), baseline: Some(0), goal, timeout_s: None, window_s: None };
    let plan = Plan {
        title: None,
        measurement: Measurement::Time,
        cells: cells.iter().map(plan).collect(),
        primitives: Vec::new(),
        providers: Vec::new(),
        algorithms: Catalogue::builtin(),
        budget_s: None,
        repeat: 1,
        seed: 1,
        overlap: false,
        jobs: 1,
        step: None,
        shard: None,
        site: None,
        gate: None,
        counter: None,
    };
    let environment = Environment { optimized_build: true, arch: "x86_64".into(), ..Environment::default() };
    Run { complete: true, ..Run::new(Header { format: 1, environment, plan }) }
}

/// A run in which `ms` gives every time of a sample, from the index of its cell and its round.
pub fn timed(cells: &[Cell], ms: impl Fn(usize, u32) -> f64) -> Run {
    let mut run = Run { rounds: ROUNDS, ..planned(cells) };
    for (cell, data) in run.cells.iter_mut().enumerate() {
        for round in 0..ROUNDS {
            let ns = (ms(cell, round) * 1e6) as u64;
            let sample = Sample {
                handshake_ns: Some(ns),
                first_byte_ns: Some(ns),
                last_byte_ns: Some(ns),
                cpu_ns: Sides::each(|_| ns / 2),
                path: cells[cell].network.path().map(|_| PathSample { round_trips: 2, ..PathSample::default() }.into()),
                ..Sample::default()
            };
            data.batches.push(Batch {
                cell,
                round,
                repeat: 0,
                elapsed_ms: 0,
                samples: vec![sample],
                window: None,
                control_ns: None,
                cores: Vec::new(),
            });
        }
    }
    run
}

/// A run in which each cell always takes the time beside it, in ms.
pub fn steady(cells: &[(Cell, f64)]) -> Run {
    timed(&Vec::from_iter(cells.iter().map(|(cell, _)| cell.clone())), |cell, _| cells[cell].1)
}

/// The samples of one cell.
pub fn samples(run: &mut Run, cell: usize) -> impl Iterator<Item = &mut Sample> {
    run.cells[cell].batches.iter_mut().flat_map(|batch| &mut batch.samples)
}

/// Turns the first `count` samples of a cell into failures.
pub fn fail(run: &mut Run, cell: usize, count: usize, cause: Cause) {
    let failure = Failure { side: Side::Client, phase: Phase::Handshake, cause, detail: "no".into(), after_ns: 1 };
    for sample in samples(run, cell).take(count) {
        *sample = Sample { failure: Some(failure.clone().into()), ..Sample::default() };
    }
}

/// Gives a cell a flight that passes the initial congestion window. On an emulated path, it takes 3 round trips.
pub fn overflow(run: &mut Run, cell: usize) {
    let predicted = Prediction {
        round_trips: 3,
        min_round_trips: None,
        max_round_trips: None,
        flight_bytes: 17_000,
        flight_segments: 12,
        spare_bytes: 0,
        excess_bytes: Some(2_520),
        saving_initcwnd_segments: Some(12),
        initcwnd_segments: 10,
        mtu_bytes: 1500,
        amplification_limit_bytes: None,
        pacing_limit_bytes: None,
        receive_window_bytes: None,
    };
    let (messages, ticket_bytes, retried, amplification_wait, implementations, assumptions, warnings) =
        Default::default();
    let trial = Trial {
        messages,
        ticket_bytes,
        resumed_bytes: None,
        stale: None,
        retried,
        amplification_wait,
        predicted,
        implementations,
        assumptions,
        warnings,
    };
    run.cells[cell].trial = Some(trial.into());
    for path in samples(run, cell).filter_map(|sample| sample.path.as_mut()) {
        path.round_trips = 3;
    }
}

/// A load test without time slices.
pub fn load_test(cells: &[Cell]) -> Run {
    let (model, objective, threads, server_cores, server_pid, sustainable) = Default::default();
    let spec = LoadSpec {
        model,
        objective,
        duration_s: 1.0,
        threads,
        server_cores,
        server_pid,
        size_for_per_s: 1e4,
        sustainable,
        headroom_percent: 0.0,
    };
    let mut run = planned(cells);
    run.header.plan.measurement = Measurement::Load(spec);
    run
}

/// One phase of a load: a ramp, steady slices of a second each, and a drain. In every steady slice, `done`
/// handshakes take `ms` each and half that of the server's CPU, and `failed` are reset.
pub fn phase(phase: LoadPhase, model: LoadModel, [done, failed]: [u64; 2], ms: u64) -> Vec<TimeSlice> {
    let slice = |ramp_state, round, [done, failed]: [u64; 2]| {
        let mut counts = ConnectionCounts::default();
        for _ in 0..done {
            counts.handshake_ns.add(Duration::from_millis(ms));
        }
        if failed > 0 {
            let (side, phase, cause) = (Side::Client, Phase::Handshake, Cause::Network);
            counts.fail(FailureCount { side, phase, cause, detail: "reset".into(), count: failed });
        }
        let client = Usage { cpu_ns: 0, cores: 1, memory_bytes: None };
        let server = Some(Usage { cpu_ns: done * ms * 500_000, ..client });
        let (cell, elapsed_ms, wall_ns) = (0, 0, 1_000_000_000);
        TimeSlice { cell, round, elapsed_ms, phase, ramp_state, model, wall_ns, counts, client, server }
    };
    let mut slices = vec![slice(RampState::Ramp, 0, [0; 2])];
    slices.extend((0..ROUNDS).map(|round| slice(RampState::Steady, round, [done, failed])));
    slices.push(slice(RampState::Drain, ROUNDS, [0; 2]));
    slices
}

/// The run with its summary.
pub fn source(run: Run) -> Source {
    Source::new("run".into(), run)
}

/// Panics unless the text holds these words.
#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    assert!(text.to_string().contains(words), "no {words:?} in: {}", text.to_string());
}
