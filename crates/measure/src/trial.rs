//! The untimed handshake that decides whether a cell can run, and shows what it sends.

use std::sync::Arc;
use std::time::Duration;

use pqshake_catalogue::AlgorithmInfo;
use pqshake_crypto::Code;
use pqshake_results::units::count;
use pqshake_results::{Cause, Cell, EndStatus, Handshake, Implementation, Message, Network, Side, Sides, Trial};
use pqshake_tls::pki::Chain;
use pqshake_tls::{Error, KeyLog, Stack};

use crate::channel::quic;
use crate::connection::memory::Memory;
use crate::connection::{Attempt, Keep, Materials, Setup};
use crate::predict::predict;
use crate::transcript::Transcript;

/// One mutual Falcon-1024 handshake in sixty has the commonest length on both sides.
const MAX_TRIES: usize = 500;
/// A first handshake that is quicker than this may have spent most of its time on setting up libraries.
const COLD_START: Duration = Duration::from_millis(100);
const WARM_UPS: usize = 8;
const WARM_UP_CPU: Duration = Duration::from_millis(20);

/// What cells with the same TLS settings share, whatever their network and bodies.
pub(crate) struct Rehearsal {
    /// Warm, and with a ticket if the cell resumes.
    pub setup: Arc<Setup>,
    pub transcript: Transcript,
    /// Of both sides.
    pub cpu: Duration,
}

impl Rehearsal {
    pub fn new(materials: &Materials, memory: &mut Memory) -> Result<Self, EndStatus> {
        let materials = &Materials {
            cell: Cell { requests: 0, network: Network::Memory, ..materials.cell.clone() },
            ..materials.clone()
        };
        let key_log = KeyLog::default();
        let logged = primed(materials, Some(&key_log), memory)?;
        let mut tries = 0;
        let (transcript, mut cpu) = loop {
            key_log.take();
            let attempt = succeeded(memory.connect(&logged, Keep::Bytes))?;
            let transcript = Transcript::of(&attempt, materials, &key_log.take()).map_err(EndStatus::failed)?;
            tries += 1;
            let is_cold = tries == 1 && handshake_cpu(&attempt) < COLD_START;
            if tries == MAX_TRIES || !is_cold && is_typical(&transcript, materials) {
                break (transcript, handshake_cpu(&attempt));
            }
        };

        let setup = primed(materials, None, memory)?;
        for _ in 0..WARM_UPS.min(WARM_UP_CPU.div_duration_f64(cpu) as usize) {
            cpu = cpu.min(handshake_cpu(&succeeded(memory.connect(&setup, Keep::Counts))?));
        }
        Ok(Self { setup, transcript, cpu })
    }
}

pub(crate) fn refusal(error: Error) -> EndStatus {
    match error {
        Error::Unsupported(reason) => EndStatus::unsupported(reason),
        other => EndStatus::unsupported(format!("the stack refused these settings: {other}")),
    }
}

pub(crate) fn primed(
    materials: &Materials,
    key_log: Option<&KeyLog>,
    memory: &mut Memory,
) -> Result<Arc<Setup>, EndStatus> {
    let setup = Setup::new(materials, key_log).map_err(refusal)?;
    stock(&setup, 1, memory).map(|()| Arc::new(setup))
}

/// Gets a cell that resumes this many tickets.
pub(crate) fn stock(setup: &Setup, tickets: usize, memory: &mut Memory) -> Result<(), EndStatus> {
    memory.prime(setup, tickets).or_else(|first_visit| succeeded(*first_visit).map(drop))
}

/// With nothing between the two sides, an error of the protocol is a limit of the stack.
pub(crate) fn succeeded(attempt: Attempt) -> Result<Attempt, EndStatus> {
    let Some((side, fault)) = attempt.fault() else {
        return Ok(attempt);
    };
    if fault.cause == Cause::StackLimit {
        let flight = count(attempt.outcomes[side.peer()].meter.flight_bytes);
        return Err(EndStatus::unsupported(format!("{}; this flight is {flight} B", fault.detail)));
    }
    let reason = format!("a trial failed in the {}'s {} phase: {}", side.name(), fault.phase.name(), fault.detail);
    Err(if fault.cause == Cause::Protocol { EndStatus::unsupported(reason) } else { EndStatus::failed(reason) })
}

fn handshake_cpu(attempt: &Attempt) -> Duration {
    Sides::each(|side| attempt.outcomes[side].handshake_cpu).total()
}

/// ECDSA's and Falcon's signatures vary in length. Taking the commonest makes byte counts repeat from run to run.
fn is_typical(transcript: &Transcript, materials: &Materials) -> bool {
    Side::BOTH.into_iter().all(|side| match materials.chain_of(side).zip(transcript.signature_bytes[side]) {
        Some((chain, bytes)) if chain.sig.length_varies => bytes == u64::from(chain.sig.signature_bytes),
        _ => true,
    })
}

/// What a transcript means for one cell.
pub(crate) fn describe(transcript: &Transcript, materials: &Materials, setup: &Setup) -> Trial {
    let cell = &materials.cell;
    let stack = |side| pqshake_tls::stack(&cell.stacks[side]).expect("the handshake ran on it");
    let retried = materials.retries();
    let mut warnings = materials.chain.warnings.clone();
    warnings
        .extend(transcript.messages.iter().filter_map(|message| lifted_limit(message, stack(message.sender.peer()))));
    if retried && cell.handshake != Handshake::Retry {
        warnings.push(
            "browsers send no share for this key exchange, so each handshake includes a HelloRetryRequest".into(),
        );
    }
    warnings.dedup();
    let estimate = predict(cell, transcript);
    warnings.extend(estimate.warning());
    Trial {
        messages: transcript.messages.clone(),
        ticket_bytes: transcript.ticket_bytes,
        retried,
        amplification_wait: transcript.amplification_wait,
        predicted: estimate.prediction,
        implementations: implementations(materials, setup),
        assumptions: materials.chain.assumptions.iter().cloned().chain(quic::departures(cell)).collect(),
        warnings,
    }
}

fn lifted_limit(message: &Message, receiver: &dyn Stack) -> Option<String> {
    let limit = receiver.lifted_limit(&message.name, message.bytes)?;
    Some(format!("the {} message of {} B passes {limit}", message.name, count(message.bytes)))
}

fn implementations(materials: &Materials, setup: &Setup) -> Vec<Implementation> {
    let sigs = Side::BOTH.into_iter().rev().filter_map(|side| materials.chain_of(side)).flat_map(Chain::signatures);
    let sigs = sigs.filter(|_| !materials.cell.handshake.resumes());
    let mut found: Vec<Implementation> = Vec::new();
    for about in std::iter::once(&materials.kex.about).chain(sigs.map(|sig| &sig.about)) {
        for used in Side::BOTH.map(|side| implementation(about, setup.code(side, about))) {
            if !found.contains(&used) {
                found.push(used);
            }
        }
    }
    found
}

pub(crate) fn implementation(about: &AlgorithmInfo, code: Code) -> Implementation {
    Implementation {
        algorithm: about.name.clone(),
        revision: about.revision.clone(),
        kind: about.kind,
        standing: about.standing,
        implementation: code.name,
        optimized: code.optimized,
        slow_code: code.slow,
        borrowed: code.borrowed,
    }
}
