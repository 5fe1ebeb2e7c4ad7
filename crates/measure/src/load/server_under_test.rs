//! Starts or finds the server of one cell, and makes it ready to be loaded.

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
use crate::job::Job;
use crate::path::Path;
use crate::remote::{RemoteServer, resolve, start_relay};
use crate::servers::{ServerProcess, ServerSpec};
use crate::system::{self, ProcessTree};

/// A server is idle once it uses the CPU for less than a tenth of this time. One that others use too never is.
const IDLE_CHECK: Duration = Duration::from_millis(10);
const MAX_IDLE_CHECKS: usize = 100;

/// A generous estimate of the round trips of a handshake with a large chain.
const HANDSHAKE_ROUND_TRIPS: f64 = 6.0;
/// A client has no more ports than about this.
const MAX_OPEN_AT_A_RATE: f64 = 65_000.0;

const SHARED_CORES: &str = "the client and the server share cores, and slow each other; leave the client some of its own, \
                            as with `taskset` or a lower --server-cores";

const ONE_RELAY_THREAD: &str = "one thread of the client relays all connections, and may limit the rate; measure the \
                                server's capacity without an emulated network";

/// What the cells of one worker share.
pub(crate) struct Testbed<'a> {
    pub spec: &'a LoadSpec,
    pub cores: Cores,
    /// The emulated link, or why there is none.
    pub link: Result<Arc<Link>, String>,
    pub providers: &'a [PathBuf],
    pub algorithms: &'a Catalogue,
}

/// The server of one cell, with the client that loads it.
pub(super) struct ServerUnderTest {
    /// The cell's place in the plan.
    pub index: usize,
    pub name: String,
    pub remote: RemoteServer,
    pub emulation: Option<Emulation>,
    /// The server's processes, if their CPU time and memory can be read.
    pub processes: Option<ProcessTree>,
    /// How many threads the client runs.
    pub threads: usize,
    pub cores: Sides<usize>,
    /// The server's process; `None` for a target.
    pub started: Option<ServerProcess>,
}

impl Testbed<'_> {
    /// Starts the cell's server, or looks up its target.
    pub(super) fn prepare(&self, job: &Job) -> Result<(ServerUnderTest, Peer), EndStatus> {
        let emulation = Path::of(&job.cell, &self.link)?.zip(self.link.clone().ok()).zip(job.cell.network.path());
        let emulation = emulation.map(|((path, link), spec)| Emulation {
            link,
            path,
            linger: Duration::from_secs_f64((spec.rtt_ms + spec.jitter_ms + 20.0) / 1e3),
        });
        let relay = job.cell.target().zip(emulation.as_ref());
        let relay =
            relay.map(|(target, on)| start_relay(target, job.cell.transport, &on.link, &on.path)).transpose()?;
        let (address, started) = match (&relay, job.cell.target()) {
            (Some(relay), _) => (relay.server, None),
            (None, Some(target)) => (resolve(target, job.cell.transport).map_err(EndStatus::failed)?, None),
            (None, None) => self.start(job, emulation.as_ref()).map(|started| (started.address, Some(started)))?,
        };
        let mut peer = started.as_ref().map(|started| started.peer.clone()).unwrap_or_default();
        if self.cores.are_shared {
            peer.warnings.push(SHARED_CORES.into());
        }
        let mut remote = RemoteServer::of(job, address, self.algorithms, true)?;
        if let Some(relay) = relay {
            peer.warnings.push(ONE_RELAY_THREAD.into());
            remote = remote.behind(relay);
        }
        let server = ServerUnderTest {
            index: job.index,
            name: format!("{} {}", job.cell.kex, job.cell.sig),
            remote,
            emulation,
            processes: started.as_ref().map(ServerProcess::pid).or(self.spec.server_pid).map(ProcessTree),
            threads: self.spec.threads.unwrap_or(self.cores.threads(address.ip().is_loopback())),
            cores: Sides { client: self.cores.sets.client.len(), server: self.cores.server_count },
            started,
        };
        Ok((server, peer))
    }

    /// A process gets its cores and its network from the thread that starts it.
    fn start(&self, job: &Job, emulation: Option<&Emulation>) -> Result<ServerProcess, EndStatus> {
        let start = || {
            system::pin(&self.cores.sets.server);
            if let Some(emulation) = emulation {
                emulation.link.join(End::Server).map_err(EndStatus::unsupported)?;
            }
            let host = emulation.map_or(Ipv4Addr::LOCALHOST, |emulation| emulation.path.route.server);
            let connections = open_connections(self.spec, &job.cell);
            ServerProcess::start(&ServerSpec {
                job,
                host,
                cores: self.cores.server_count,
                connections,
                providers: self.providers,
            })
        };
        thread::scope(|scope| scope.spawn(start).join().expect("starting a server does not panic"))
    }
}

/// About how many connections are open at a time at most. It is 0 for a load that saturates the server, which needs few.
fn open_connections(spec: &LoadSpec, cell: &Cell) -> u32 {
    match spec.model {
        Some(LoadModel::Connections(count)) => count,
        Some(LoadModel::Rate(rate)) => {
            let rtt_s = cell.network.path().map_or(0.0, |path| path.rtt_ms / 1e3);
            let length_s = 1.0 + rtt_s * (HANDSHAKE_ROUND_TRIPS + f64::from(cell.requests));
            (rate * length_s).min(MAX_OPEN_AT_A_RATE) as u32
        }
        None => 0,
    }
}

impl ServerUnderTest {
    /// The server's CPU time, once it has finished what it was doing.
    pub fn cpu_when_idle(&self) -> Option<Duration> {
        let mut cpu = self.processes?.cpu()?;
        for _ in 0..MAX_IDLE_CHECKS {
            thread::sleep(IDLE_CHECK);
            if std::mem::replace(&mut cpu, self.processes?.cpu()?) + IDLE_CHECK / 10 > cpu {
                break;
            }
        }
        Some(cpu)
    }
}
