//! UDP sockets for QUIC.

use std::io::{self, Read, Write};
use std::net::SocketAddr;

use mio::net::UdpSocket;
use socket2::{Domain, Socket, Type};

/// The kernel grants no more than `net.core.rmem_max`.
const BUFFER_BYTES: usize = 4 << 20;

/// Of the family of `address`, and not yet bound.
pub(crate) fn socket(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    socket.set_nonblocking(true)?;
    socket.set_recv_buffer_size(BUFFER_BYTES).map(|()| socket)
}

/// A connected socket as a transport.
pub(crate) struct Udp(pub UdpSocket);

impl From<Socket> for Udp {
    fn from(socket: Socket) -> Self {
        Self(UdpSocket::from_std(socket.into()))
    }
}

impl Read for Udp {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.recv(buffer)
    }
}

impl Write for Udp {
    fn write(&mut self, datagram: &[u8]) -> io::Result<usize> {
        self.0.send(datagram)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
