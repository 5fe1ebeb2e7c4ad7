//! Samples a server that is already running, one connection at a time.

use std::time::Duration;

use pqshake_catalogue::Catalogue;
use pqshake_net::Attempt;
use pqshake_results::{Cause, EndStatus, Peer, Sample, Target};

use super::sample::sample;
use crate::cost::ConnectionCost;
use crate::job::Job;
use crate::remote::{RemoteServer, resolve};

/// A warm-up gives up after this many failed attempts, or sooner after this many timeouts.
const MAX_WARM_UP_ATTEMPTS: u32 = 12;
const MAX_WARM_UP_TIMEOUTS: u32 = 3;

/// A target that has answered a warm-up connection.
pub(super) struct PreparedTarget {
    server: RemoteServer,
    pub cost: ConnectionCost,
}

impl PreparedTarget {
    /// Makes a warm-up connection, which shows the server's chain, and how long a sample takes.
    pub fn new(job: &Job, target: &Target, algorithms: &Catalogue) -> Result<(Self, Peer), EndStatus> {
        let server =
            RemoteServer::of(job, resolve(target, job.cell.transport).map_err(EndStatus::failed)?, algorithms, false)?;
        let first = warm_up(&server);
        let connection = first.start.elapsed();
        if let Some((_, fault)) = first.fault() {
            return Err(EndStatus::failed(format!(
                "no connection succeeded, and the last failed in the {} phase: {}",
                fault.phase.name(),
                fault.detail
            )));
        }
        let peer = server.peer(&Peer::default(), &job.cell, algorithms).expect("a full handshake shows a chain")?;
        let handshake = Duration::from_nanos(sample(&first, None).handshake_ns.unwrap_or_default());
        Ok((Self { server, cost: ConnectionCost { cpu: first.outcomes.client.cpu, handshake, connection } }, peer))
    }

    /// Takes one sample. A missing ticket or token is fetched first; if that fails, its failure is the sample.
    pub fn sample(&self) -> Sample {
        if self.server.client.lacks_credentials_for(1) {
            let attempt = warm_up(&self.server);
            if attempt.fault().is_some() {
                return sample(&attempt, None);
            }
        }
        sample(&self.server.connect_once(), None)
    }
}

/// Connects until an attempt succeeds, and returns the last one. A handshake that was not the one asked for is final.
fn warm_up(server: &RemoteServer) -> Attempt {
    let (mut attempts, mut timeouts) = (0, 0);
    loop {
        let attempt = server.connect_once();
        let cause = attempt.fault().map(|(_, fault)| fault.cause);
        (attempts, timeouts) = (attempts + 1, timeouts + u32::from(cause == Some(Cause::Timeout)));
        let gives_up = attempts == MAX_WARM_UP_ATTEMPTS || timeouts == MAX_WARM_UP_TIMEOUTS;
        if gives_up || matches!(cause, None | Some(Cause::Mismatch)) {
            return attempt;
        }
    }
}
