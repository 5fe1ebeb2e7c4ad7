//! The server of one cell, ready to be loaded.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use pqshake_catalogue::Catalogue;
use pqshake_link::{End, Link};
use pqshake_results::{Cell, EndStatus, LoadModel, LoadSpec, Peer, Sides};

use super::cores::Cores;
use super::generator::Emulation;
use super::system::{self, Watch};
use crate::servers::{Order, Started};
use crate::sockets::Path;
use crate::visit::{Destination, resolve};
use crate::worker::Job;

/// A server is idle once it uses less than a tenth of such a span. One that others use too never is.
const QUIET: Duration = Duration::from_millis(10);
const MAX_QUIET_SPANS: usize = 100;

/// A generous count, for a large chain.
const HANDSHAKE_ROUND_TRIPS: f64 = 6.0;
/// A client has no more ports than about this.
const MAX_OPEN_AT_A_RATE: f64 = 65_000.0;

const SHARED_CORES: &str = "the client and the server share cores, and slow each other; leave the client some of its own, \
                            as with `taskset` or a lower --server-cores";

/// What the cells of one worker share.
pub(super) struct Site<'a> {
    pub spec: &'a LoadSpec,
    pub cores: Cores,
    /// The error says why there is none.
    pub link: Result<Arc<Link>, String>,
    pub providers: &'a [PathBuf],
    pub algorithms: &'a Catalogue,
}

pub(super) struct Subject {
    pub index: usize,
    pub name: String,
    pub destination: Destination,
    pub emulation: Option<Emulation>,
    pub watch: Option<Watch>,
    pub threads: usize,
    pub cores: Sides<usize>,
    /// `None` for a target.
    pub started: Option<Started>,
}

impl Site<'_> {
    pub fn prepare(&self, job: &Job) -> Result<(Subject, Peer), EndStatus> {
        let emulate = |spec| {
            let link = self.link.clone().map_err(EndStatus::unsupported)?;
            let path = Path::new(&link, spec, job.cell.transport).map_err(EndStatus::unsupported)?;
            Ok(Emulation { link, path, linger: Duration::from_secs_f64((spec.rtt_ms + spec.jitter_ms + 20.0) / 1e3) })
        };
        let emulation = job.cell.network.path().map(emulate).transpose()?;
        let (address, started) = match job.cell.target() {
            Some(target) => (resolve(target, job.cell.transport).map_err(EndStatus::failed)?, None),
            None => self.start(job, emulation.as_ref()).map(|started| (started.address, Some(started)))?,
        };
        let mut peer = started.as_ref().map(|started| started.peer.clone()).unwrap_or_default();
        peer.assumptions.extend(crate::channel::quic::departures(&job.cell));
        peer.warnings.extend(self.cores.are_shared.then(|| SHARED_CORES.into()));
        let subject = Subject {
            index: job.index,
            name: format!("{} {}", job.cell.kex, job.cell.sig),
            destination: Destination::of(job, address, self.algorithms, true)?,
            emulation,
            watch: started.as_ref().map(Started::pid).or(self.spec.server_pid).map(Watch),
            threads: self.spec.threads.unwrap_or(self.cores.threads(address.ip().is_loopback())),
            cores: Sides { client: self.cores.sets.client.len(), server: self.cores.server_count },
            started,
        };
        Ok((subject, peer))
    }

    /// A process gets its cores and its network from the thread that starts it.
    fn start(&self, job: &Job, emulation: Option<&Emulation>) -> Result<Started, EndStatus> {
        let start = || {
            system::pin(&self.cores.sets.server);
            emulation.map(|emulation| emulation.link.join(End::Server)).transpose().map_err(EndStatus::unsupported)?;
            let host = emulation.map_or(Ipv4Addr::LOCALHOST, |emulation| emulation.path.route.server);
            let connections = open_connections(self.spec, &job.cell);
            Started::start(&Order { job, host, cores: self.cores.server_count, connections, providers: self.providers })
        };
        thread::scope(|scope| scope.spawn(start).join().expect("starting a server does not panic"))
    }
}

/// About the most that are open at a time. It is 0 for a load that fills the server, which needs no great number.
fn open_connections(spec: &LoadSpec, cell: &Cell) -> u32 {
    match spec.pace {
        Some(LoadModel::Connections(count)) => count,
        Some(LoadModel::Rate(rate)) => {
            let rtt_s = cell.network.path().map_or(0.0, |path| path.rtt_ms / 1e3);
            let length_s = 1.0 + rtt_s * (HANDSHAKE_ROUND_TRIPS + f64::from(cell.requests));
            (rate * length_s).min(MAX_OPEN_AT_A_RATE) as u32
        }
        None => 0,
    }
}

impl Subject {
    /// The server's CPU time, once it has finished what it was doing.
    pub fn cpu_when_idle(&self) -> Option<Duration> {
        let mut cpu = self.watch?.cpu()?;
        for _ in 0..MAX_QUIET_SPANS {
            thread::sleep(QUIET);
            if std::mem::replace(&mut cpu, self.watch?.cpu()?) + QUIET / 10 > cpu {
                break;
            }
        }
        Some(cpu)
    }
}
