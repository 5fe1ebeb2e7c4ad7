//! The socket of one visit.

use std::io;
use std::net::SocketAddr;

use mio::event::Event;
use mio::net::TcpStream;
use mio::{Interest, Registry, Token};
use pqshake_tls::Transport;

use crate::channel::quic::{self, Udp};
use crate::wire::{Record, Wire, tcp_socket};

pub(super) enum Socket {
    Tcp(Wire),
    Udp { socket: Udp, is_watched: bool },
}

impl Socket {
    pub fn connect(server: SocketAddr, own: Option<SocketAddr>, is_udp: bool) -> io::Result<Self> {
        let socket = if is_udp { quic::socket(server)? } else { tcp_socket(server)? };
        own.map(|own| socket.bind(&own.into())).transpose()?;
        match socket.connect(&server.into()) {
            Err(error) if error.raw_os_error() != Some(nix::libc::EINPROGRESS) => Err(error),
            _ if is_udp => Ok(Self::Udp { socket: socket.into(), is_watched: false }),
            _ => {
                let mut wire = Wire::new(TcpStream::from_std(socket.into()));
                wire.record = Some(Record::default());
                Ok(Self::Tcp(wire))
            }
        }
    }

    pub fn transport(&mut self) -> &mut dyn Transport {
        match self {
            Self::Tcp(wire) => wire,
            Self::Udp { socket, .. } => socket,
        }
    }

    fn wire(&mut self) -> Option<&mut Wire> {
        if let Self::Tcp(wire) = self { Some(wire) } else { None }
    }

    pub fn note(&mut self, event: &Event) {
        self.wire().into_iter().for_each(|wire| wire.note(event));
    }

    /// Once the handshake's bytes are counted, a read may pass the end of a record.
    pub fn read_freely(&mut self) {
        self.wire().into_iter().for_each(|wire| wire.record = None);
    }

    /// `None` on UDP, which gathers nothing.
    pub fn unsent_bytes(&self) -> Option<u64> {
        if let Self::Tcp(wire) = self { Some(wire.unsent_bytes() as u64) } else { None }
    }

    pub fn send(&mut self) -> io::Result<()> {
        self.wire().map_or(Ok(()), Wire::send)
    }

    pub fn watch(&mut self, registry: &Registry, token: Token, is_connecting: bool) -> io::Result<()> {
        match self {
            Self::Tcp(wire) => wire.watch(registry, token, is_connecting),
            Self::Udp { is_watched: true, .. } => Ok(()),
            Self::Udp { socket, is_watched } => {
                registry.register(&mut socket.0, token, Interest::READABLE).map(|()| *is_watched = true)
            }
        }
    }
}
