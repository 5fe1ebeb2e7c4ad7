//! The socket of one connection, on either side.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;

use mio::net::{TcpStream, UdpSocket};
use mio::{Interest, Registry, Token};
use pqshake_tls::Transport;

use crate::channel::quic::Udp;

pub(super) enum Socket {
    Tcp(TcpStream),
    Udp(Udp),
    Shared(Share),
}

/// One client's part of the server's UDP socket.
pub(super) struct Share {
    pub socket: Arc<UdpSocket>,
    pub client: SocketAddr,
    pub arrived: VecDeque<Vec<u8>>,
}

impl Socket {
    pub fn transport(&mut self) -> &mut dyn Transport {
        match self {
            Self::Tcp(stream) => stream,
            Self::Udp(socket) => socket,
            Self::Shared(share) => share,
        }
    }

    pub fn watch(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        match self {
            Self::Tcp(stream) => registry.register(stream, token, Interest::READABLE | Interest::WRITABLE),
            Self::Udp(socket) => registry.register(&mut socket.0, token, Interest::READABLE),
            Self::Shared(_) => Ok(()),
        }
    }
}

impl Read for Share {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.arrived.pop_front().ok_or(io::ErrorKind::WouldBlock)?.as_slice().read(buffer)
    }
}

impl Write for Share {
    fn write(&mut self, datagram: &[u8]) -> io::Result<usize> {
        self.socket.send_to(datagram, self.client)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
