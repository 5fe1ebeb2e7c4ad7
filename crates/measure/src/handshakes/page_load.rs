//! Replays a page: sends each of its requests when what it waits for has arrived, on connections that share one path.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pqshake_net::http::{QueuedRequest, RequestQueue};
use pqshake_net::{ConnectionId, MemoryLink, Recording};
use pqshake_results::{Failure, ResponseEvent, Sample, Side, WebPage};

use super::endpoints::Endpoints;
use super::sockets::{Dial, Finished, Sockets};
use crate::path::SamplePath;

/// What all connections of one sample have in common.
pub(super) struct SampleSetup {
    /// The number by which the sample is known while it is in flight.
    pub number: u64,
    pub endpoints: Endpoints,
    /// `None` is loopback.
    pub path: Option<SamplePath>,
    pub timeout: Duration,
}

impl SampleSetup {
    /// Starts one connection between these endpoints.
    pub fn dial(&self, endpoints: &Endpoints, sockets: &mut Sockets) -> Option<ConnectionId> {
        let (number, path, timeout) = (self.number, self.path.as_ref(), self.timeout);
        let recording = if path.is_some() { Recording::Writes } else { Recording::CpuTime };
        sockets.dial(&Dial { number, endpoints, path, timeout, recording })
    }
}

/// One load of a page that is in flight.
pub(super) struct PageLoad {
    page: Arc<WebPage>,
    setup: SampleSetup,
    /// The requests that wait for each event, of which `None` is the start.
    waiting: HashMap<Option<ResponseEvent>, Vec<usize>>,
    /// The requests that wait only for their time.
    due: BinaryHeap<Reverse<(Instant, usize)>>,
    /// The connections that have been opened, by their numbers in the page.
    opened: HashMap<usize, (Arc<RequestQueue>, Option<ConnectionId>)>,
    finished: Vec<Finished>,
}

impl PageLoad {
    /// A load that begins with the next call of [`Self::advance`].
    pub fn new(page: Arc<WebPage>, setup: SampleSetup) -> Self {
        let mut waiting = HashMap::<_, Vec<_>>::new();
        for (index, request) in page.requests.iter().enumerate() {
            waiting.entry(request.after).or_default().push(index);
        }
        let (due, opened, finished) = Default::default();
        let mut load = Self { page, setup, waiting, due, opened, finished };
        load.release(None, Instant::now());
        load
    }

    fn release(&mut self, event: Option<ResponseEvent>, at: Instant) {
        let due = |index: usize| Reverse((at + Duration::from_millis(self.page.requests[index].delay_ms), index));
        self.due.extend(self.waiting.remove(&event).into_iter().flatten().map(due));
    }

    /// Sends the requests that are due, and returns when the next one is, if the clock decides that.
    pub fn advance(&mut self, sockets: &mut Sockets, memory: &mut MemoryLink) -> Option<Instant> {
        // A connection that is woken to send may also read, so this goes on until nothing more has arrived.
        loop {
            for arrival in Vec::from_iter(self.opened.values().flat_map(|(queue, _)| queue.take_arrivals())) {
                self.release(
                    Some(ResponseEvent { request: arrival.number, is_complete: arrival.is_complete }),
                    arrival.at,
                );
            }
            match self.due.peek() {
                Some(&Reverse((at, index))) if at <= Instant::now() => {
                    self.due.pop();
                    self.send(index, sockets, memory);
                }
                next => return next.map(|&Reverse((at, _))| at),
            }
        }
    }

    fn send(&mut self, index: usize, sockets: &mut Sockets, memory: &mut MemoryLink) {
        let request = self.page.requests[index];
        let (queue, id) = self.opened.entry(request.connection).or_insert_with(|| {
            let count = self.page.requests.iter().filter(|other| other.connection == request.connection).count();
            let queue = Arc::<RequestQueue>::default();
            // Should that fail, so will the connection.
            let _ = self.setup.endpoints.collect_credentials(1, memory);
            let id = self.setup.dial(&self.setup.endpoints.with_queue(queue.clone(), count as u32), sockets);
            (queue, id)
        });
        queue.push(QueuedRequest { number: index, response_bytes: request.bytes });
        id.iter().for_each(|&id| sockets.wake(id));
    }

    /// Notes a connection that has ended, and returns the sample once that was the last. A failure ends the others.
    pub fn finish(&mut self, connection: Finished, sockets: &mut Sockets) -> Option<Sample> {
        if connection.attempt.fault().is_some() {
            self.waiting.clear();
            self.due.clear();
            self.opened.values().filter_map(|(_, id)| *id).for_each(|id| sockets.abort(id));
        }
        self.finished.push(connection);
        let is_done = self.finished.len() == self.opened.len() && self.waiting.is_empty() && self.due.is_empty();
        is_done.then(|| page_sample(std::mem::take(&mut self.finished)))
    }
}

/// The sample of the earliest of a page's connections, with the last byte, the totals and the first failure of them all.
pub(super) fn page_sample(mut connections: Vec<Finished>) -> Sample {
    connections.sort_by_key(|connection| connection.attempt.start);
    let mut page = connections[0].sample();
    for connection in &connections[1..] {
        let (other, offset_ns) =
            (connection.sample(), (connection.attempt.start - connections[0].attempt.start).as_nanos() as u64);
        page.last_byte_ns = page.last_byte_ns.max(other.last_byte_ns.map(|ns| offset_ns + ns));
        let failure =
            other.failure.map(|failure| Box::new(Failure { after_ns: offset_ns + failure.after_ns, ..*failure }));
        page.failure = page.failure.into_iter().chain(failure).min_by_key(|failure| failure.after_ns);
        for side in Side::BOTH {
            page.connection_cpu_ns[side] += other.connection_cpu_ns[side];
            page.connection_bytes[side] += other.connection_bytes[side];
        }
        let Some((path, other)) = page.path.as_mut().zip(other.path) else { continue };
        for side in Side::BOTH {
            path.packets[side] += other.packets[side];
            path.ip_bytes[side] += other.ip_bytes[side];
            path.lost_packets[side] += other.lost_packets[side];
        }
        path.connection_link_late_ns = path.connection_link_late_ns.max(other.connection_link_late_ns);
        path.link_drops = path.link_drops.max(other.link_drops);
    }
    Sample { last_byte_ns: page.last_byte_ns.filter(|_| page.failure.is_none()), ..page }
}
