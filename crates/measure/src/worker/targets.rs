//! Unloaded samples of a server that is already running.

use std::time::Duration;

use pqshake_catalogue::Catalogue;
use pqshake_results::{Ending, Peer, Sample, Target};

use super::Job;
use crate::pace::Load;
use crate::visit::{Destination, resolve};

pub(super) struct Visited {
    destination: Destination,
    pub load: Load,
}

impl Visited {
    /// One untimed connection shows the server's chain, and how long a sample takes.
    pub fn prepare(job: &Job, target: &Target, algorithms: &Catalogue) -> Result<(Self, Peer), Ending> {
        let destination =
            Destination::of(job, resolve(target, job.cell.transport).map_err(Ending::failed)?, algorithms, false)?;
        let first = destination.visit(|_| ());
        let connection = first.start.elapsed();
        if let Some((_, fault)) = first.fault() {
            return Err(Ending::failed(format!(
                "the first connection failed in the {} phase: {}",
                fault.phase.name(),
                fault.detail
            )));
        }
        let peer = destination.peer(&job.cell.sig, algorithms).expect("a full handshake shows a chain")?;
        let handshake = Duration::from_nanos(first.sample().handshake_ns.unwrap_or_default());
        Ok((Self { destination, load: Load { cpu: first.outcomes.client.cpu, handshake, connection } }, peer))
    }

    /// A connection that earns a missing ticket is the sample only if it fails.
    pub fn sample(&self) -> Sample {
        let visit = || self.destination.visit(|_| ()).sample();
        let first_visit = self.destination.lacks_credentials().then(visit);
        first_visit.filter(|sample| sample.failure.is_some()).unwrap_or_else(visit)
    }
}
