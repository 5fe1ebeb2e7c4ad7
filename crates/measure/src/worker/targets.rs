//! Unloaded samples of a server that is already running.

use std::time::Duration;

use pqshake_catalogue::Catalogue;
use pqshake_results::{Cause, EndStatus, Peer, Sample, Target};

use super::Job;
use crate::connection::Attempt;
use crate::pace::Load;
use crate::visit::{Destination, resolve};

/// A warm-up gives up after this many failed attempts, or sooner after this many time-outs.
const MAX_WARM_UP_ATTEMPTS: u32 = 12;
const MAX_WARM_UP_TIMEOUTS: u32 = 3;

pub(super) struct Visited {
    destination: Destination,
    pub load: Load,
}

impl Visited {
    /// A warm-up shows the server's chain, and how long a sample takes.
    pub fn prepare(job: &Job, target: &Target, algorithms: &Catalogue) -> Result<(Self, Peer), EndStatus> {
        let destination =
            Destination::of(job, resolve(target, job.cell.transport).map_err(EndStatus::failed)?, algorithms, false)?;
        let first = warm_up(&destination);
        let connection = first.start.elapsed();
        if let Some((_, fault)) = first.fault() {
            return Err(EndStatus::failed(format!(
                "no connection succeeded, and the last failed in the {} phase: {}",
                fault.phase.name(),
                fault.detail
            )));
        }
        let mut peer = destination.peer(&job.cell, algorithms).expect("a full handshake shows a chain")?;
        peer.assumptions.extend(crate::channel::quic::departures(&job.cell));
        let handshake = Duration::from_nanos(first.sample().handshake_ns.unwrap_or_default());
        Ok((Self { destination, load: Load { cpu: first.outcomes.client.cpu, handshake, connection } }, peer))
    }

    /// A warm-up fetches a missing ticket or token. Only if it cannot is its failure the sample.
    pub fn sample(&self) -> Sample {
        if self.destination.lacks_credentials() {
            let attempt = warm_up(&self.destination);
            if attempt.fault().is_some() {
                return attempt.sample();
            }
        }
        self.destination.visit(|_| ()).sample()
    }
}

/// Connects until an attempt succeeds, and returns the last one. A handshake that was not the one asked for is final.
fn warm_up(destination: &Destination) -> Attempt {
    let (mut attempts, mut timeouts) = (0, 0);
    loop {
        let attempt = destination.visit(|_| ());
        let cause = attempt.fault().map(|(_, fault)| fault.cause);
        (attempts, timeouts) = (attempts + 1, timeouts + u32::from(cause == Some(Cause::Timeout)));
        let is_hopeless = attempts == MAX_WARM_UP_ATTEMPTS || timeouts == MAX_WARM_UP_TIMEOUTS;
        if is_hopeless || matches!(cause, None | Some(Cause::Mismatch)) {
            return attempt;
        }
    }
}
