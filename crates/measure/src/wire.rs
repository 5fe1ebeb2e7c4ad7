//! A non-blocking socket that spends few system calls, for the load generator and the built-in server.
//!
//! Writes gather until [`Wire::send`], and no read is tried that is known to find nothing.

use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, Read, Write};
use std::net::SocketAddr;
use std::time::Duration;

use mio::event::Event;
use mio::net::TcpStream;
use mio::{Interest, Registry, Token};
use socket2::{Domain, Type};

const READ_BYTES: usize = 16 << 10;
const RECORD_HEADER_BYTES: usize = 5;

pub(crate) struct Wire {
    reader: BufReader<Socket>,
    unsent: Vec<u8>,
    watched: Option<Interest>,
    /// While it is set, each read ends with a TLS record, so that bytes can be counted up to one.
    pub record: Option<Record>,
}

struct Socket {
    stream: TcpStream,
    may_have_more: bool,
    /// No further event will announce the end.
    is_closed: bool,
}

#[derive(Default)]
pub(crate) struct Record {
    header: [u8; RECORD_HEADER_BYTES],
    seen: usize,
}

/// For a client.
pub(crate) fn tcp_socket(server: SocketAddr) -> io::Result<socket2::Socket> {
    #[cfg(target_os = "linux")]
    let socket = socket2::Socket::new(Domain::for_address(server), Type::STREAM.nonblocking(), None)?;
    #[cfg(not(target_os = "linux"))]
    let socket = socket2::Socket::new(Domain::for_address(server), Type::STREAM, None)
        .and_then(|socket| socket.set_nonblocking(true).map(|()| socket))?;
    socket.set_tcp_nodelay(true)?;
    // Closing then resets the connection, which leaves no port in TIME_WAIT at either end.
    socket.set_linger(Some(Duration::ZERO)).map(|()| socket)
}

impl Wire {
    pub fn new(stream: TcpStream) -> Self {
        let socket = Socket { stream, may_have_more: false, is_closed: false };
        Self { reader: BufReader::with_capacity(READ_BYTES, socket), unsent: Vec::new(), watched: None, record: None }
    }

    pub fn stream(&self) -> &TcpStream {
        &self.reader.get_ref().stream
    }

    pub fn note(&mut self, event: &Event) {
        let socket = self.reader.get_mut();
        socket.is_closed |= event.is_read_closed() || event.is_error();
        socket.may_have_more |= event.is_readable();
    }

    pub fn unsent_bytes(&self) -> usize {
        self.unsent.len()
    }

    /// Sends as much as the socket takes.
    pub fn send(&mut self) -> io::Result<()> {
        while !self.unsent.is_empty() {
            match self.stream().write(&self.unsent) {
                Ok(length) => drop(self.unsent.drain(..length)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Asks for events. Those for writing come only from when they are first needed.
    pub fn watch(&mut self, registry: &Registry, token: Token, is_connecting: bool) -> io::Result<()> {
        let writes = is_connecting || !self.unsent.is_empty();
        let interest = if writes { Interest::READABLE | Interest::WRITABLE } else { Interest::READABLE };
        let stream = &mut self.reader.get_mut().stream;
        match self.watched {
            None => registry.register(stream, token, interest)?,
            Some(watched) if writes && !watched.is_writable() => registry.reregister(stream, token, interest)?,
            Some(_) => return Ok(()),
        }
        self.watched = Some(interest);
        Ok(())
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !std::mem::take(&mut self.may_have_more) && !self.is_closed {
            return Err(ErrorKind::WouldBlock.into());
        }
        let length = self.stream.read(buffer)?;
        self.may_have_more = length == buffer.len();
        Ok(length)
    }
}

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(record) = &mut self.record else { return self.reader.read(buffer) };
        let arrived = self.reader.fill_buf()?;
        let length = record.take(&arrived[..arrived.len().min(buffer.len())]);
        self.reader.read(&mut buffer[..length])
    }
}

impl Record {
    /// How many of these bytes belong to it. After its last, it stands for the next record.
    fn take(&mut self, bytes: &[u8]) -> usize {
        self.header.iter_mut().skip(self.seen).zip(bytes).for_each(|(own, byte)| *own = *byte);
        let whole = RECORD_HEADER_BYTES + usize::from(u16::from_be_bytes([self.header[3], self.header[4]]));
        let length = bytes.len().min(whole - self.seen);
        self.seen = (self.seen + length) % whole;
        length
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unsent.write(bytes)
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        self.unsent.write_vectored(pieces)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_read_ends_with_each_record_however_the_bytes_arrive(
        lengths in proptest::collection::vec(0..600u16, 1..6),
        piece in 1..700usize,
    ) {
        let (mut stream, mut ends) = (Vec::new(), Vec::new());
        for length in lengths {
            stream.extend([&[23, 3, 3], &length.to_be_bytes()[..], &vec![7; length.into()]].concat());
            ends.push(stream.len());
        }
        let (mut record, mut stops) = (Record::default(), vec![0]);
        while let Some(&at) = stops.last().filter(|&&at| at < stream.len()) {
            stops.push(at + record.take(&stream[at..stream.len().min(at + piece)]));
        }
        proptest::prop_assert!(ends.iter().all(|end| stops.contains(end)));
    }
}
