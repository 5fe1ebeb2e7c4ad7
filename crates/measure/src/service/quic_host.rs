//! One thread of the built-in server on QUIC: sorts datagrams to their connections, and keeps their timers.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use quinn_proto::{ConnectionHandle, DatagramEvent, Endpoint};

use super::{MAX_GUESTS, Shared};
use crate::channel::quic::{self, Admission, Connection, Settings};
use crate::web::{RECORD_BYTES, http3};

/// After so many datagrams it answers, before it reads on.
const RUN_DATAGRAMS: usize = 16;

pub(super) struct QuicHost {
    poll: Poll,
    socket: UdpSocket,
    settings: Arc<Settings>,
}

struct Hall<'a> {
    socket: UdpSocket,
    settings: Arc<Settings>,
    shared: &'a Shared,
    endpoint: Endpoint,
    /// Each with its entry among the timers.
    guests: HashMap<ConnectionHandle, (Connection, Option<Instant>)>,
    timers: BTreeSet<(Instant, ConnectionHandle)>,
    /// Those whose turn it is.
    due: Vec<ConnectionHandle>,
    datagram: Vec<u8>,
}

impl QuicHost {
    pub fn new(address: SocketAddr, settings: Arc<Settings>) -> io::Result<Self> {
        let (poll, socket) = (Poll::new()?, quic::socket(address)?);
        socket.set_reuse_port(true)?;
        socket.bind(&address.into())?;
        let mut socket = UdpSocket::from_std(socket.into());
        poll.registry().register(&mut socket, Token(0), Interest::READABLE)?;
        Ok(Self { poll, socket, settings })
    }

    pub fn run(self, shared: &Shared) {
        let (mut events, mut scratch) = (Events::with_capacity(1), vec![0; RECORD_BYTES]);
        let Self { mut poll, socket, settings } = self;
        let (guests, timers, due, datagram) = Default::default();
        let mut hall = Hall { socket, shared, endpoint: settings.endpoint(), settings, guests, timers, due, datagram };
        loop {
            let has_more = (0..RUN_DATAGRAMS).all(|_| hall.receive(&mut scratch));
            let now = Instant::now();
            hall.due.extend(hall.timers.iter().take_while(|(at, _)| *at <= now).map(|(_, handle)| handle));
            hall.due.dedup();
            std::mem::take(&mut hall.due).into_iter().for_each(|handle| hall.attend(handle));
            if !has_more {
                // An interrupted wait only means an early turn.
                let _ = poll
                    .poll(&mut events, hall.timers.first().map(|(at, _)| at.saturating_duration_since(Instant::now())));
            }
        }
    }
}

impl Hall<'_> {
    /// Whether there was a datagram.
    fn receive(&mut self, scratch: &mut [u8]) -> bool {
        let Ok((length, from)) = self.socket.recv_from(scratch) else { return false };
        self.datagram.clear();
        match self.endpoint.handle(Instant::now(), from, None, None, scratch[..length].into(), &mut self.datagram) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                self.guests.entry(handle).and_modify(|(connection, _)| connection.take(event));
                self.due.push(handle);
            }
            Some(DatagramEvent::NewConnection(incoming)) if self.guests.len() >= MAX_GUESTS => {
                let _in_the_datagram = self.endpoint.refuse(incoming, &mut self.datagram);
            }
            Some(DatagramEvent::NewConnection(incoming)) => {
                if let Admission::Accepted(connection, _) =
                    quic::admit(&mut self.endpoint, incoming, &self.settings, &mut self.datagram)
                {
                    self.due.push(connection.handle);
                    self.guests.insert(connection.handle, (connection, None));
                }
            }
            Some(DatagramEvent::Response(_)) | None => {}
        }
        if !self.datagram.is_empty() {
            self.send(from);
        }
        true
    }

    /// A datagram that the socket does not take is lost.
    fn send(&self, to: SocketAddr) {
        let _ = self.socket.send_to(&self.datagram, to);
    }

    fn attend(&mut self, handle: ConnectionHandle) {
        let Some((mut connection, timer)) = self.guests.remove(&handle) else { return };
        timer.inspect(|&at| _ = self.timers.remove(&(at, handle)));
        let (was_established, is_alive) = (connection.is_established, connection.keep_up(&mut self.endpoint).is_ok());
        self.shared.handshakes.fetch_add(u64::from(connection.is_established && !was_established), Ordering::Relaxed);
        if connection.tasks.is_none() && (connection.is_established || connection.is_early()) {
            connection.tasks = Some(http3::server(connection.streams(), self.shared.pages));
        }
        let goes_on = is_alive && connection.talk().is_ok();
        while let Some(to) = connection.next_datagram(&mut self.datagram) {
            self.send(to);
        }
        if !goes_on {
            return connection.leave(&mut self.endpoint);
        }
        let timer = connection.wakes_at();
        self.timers.extend(timer.map(|at| (at, handle)));
        self.guests.insert(handle, (connection, timer));
    }
}
