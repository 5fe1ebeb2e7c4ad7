//! The streams of a quinn connection, behind the traits that `h3` needs.
//!
//! The QUIC channel notices when a connection is closed, so its streams report no error: they just stay pending.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Instant;

use bytes::{Buf, Bytes};
use h3::quic::{self, ConnectionErrorIncoming, StreamErrorIncoming, WriteBuf};
use quinn_proto::{Connection, Dir, ReadError, StreamId, VarInt, WriteError};

use super::messages::Body;

/// Opens and accepts the streams of one connection.
#[derive(Clone)]
pub(crate) struct Streams(pub Rc<RefCell<Connection>>);

/// One QUIC stream.
pub(crate) struct Stream {
    connection: Streams,
    id: StreamId,
    unsent: Option<WriteBuf<Body>>,
    /// Whether the peer can still send on it.
    is_receiving: bool,
}

type Outcome<T> = Poll<Result<T, StreamErrorIncoming>>;

fn code(number: u64) -> VarInt {
    VarInt::from_u64(number).unwrap_or(VarInt::MAX)
}

fn terminated<T>(code: VarInt) -> Outcome<T> {
    Poll::Ready(Err(StreamErrorIncoming::StreamTerminated { error_code: code.into() }))
}

impl Streams {
    fn stream<E>(&self, id: Option<StreamId>, is_receiving: bool) -> Poll<Result<Stream, E>> {
        id.map_or(Poll::Pending, |id| {
            Poll::Ready(Ok(Stream { connection: self.clone(), id, unsent: None, is_receiving }))
        })
    }
}

impl quic::Connection<Body> for Streams {
    type RecvStream = Stream;
    type OpenStreams = Self;

    fn poll_accept_recv(&mut self, _: &mut Context) -> Poll<Result<Stream, ConnectionErrorIncoming>> {
        self.stream(self.0.borrow_mut().streams().accept(Dir::Uni), true)
    }

    fn poll_accept_bidi(&mut self, _: &mut Context) -> Poll<Result<Stream, ConnectionErrorIncoming>> {
        self.stream(self.0.borrow_mut().streams().accept(Dir::Bi), true)
    }

    fn opener(&self) -> Self {
        self.clone()
    }
}

impl quic::OpenStreams<Body> for Streams {
    type BidiStream = Stream;
    type SendStream = Stream;

    fn poll_open_bidi(&mut self, _: &mut Context) -> Outcome<Stream> {
        self.stream(self.0.borrow_mut().streams().open(Dir::Bi), true)
    }

    fn poll_open_send(&mut self, _: &mut Context) -> Outcome<Stream> {
        self.stream(self.0.borrow_mut().streams().open(Dir::Uni), false)
    }

    fn close(&mut self, error: h3::error::Code, reason: &[u8]) {
        self.0.borrow_mut().close(Instant::now(), code(error.value()), Bytes::copy_from_slice(reason));
    }
}

impl Stream {
    fn number(&self) -> quic::StreamId {
        u64::from(self.id).try_into().expect("both have 62 bits")
    }
}

impl quic::SendStream<Body> for Stream {
    fn poll_ready(&mut self, _: &mut Context) -> Outcome<()> {
        while let Some(unsent) = self.unsent.as_mut().filter(|unsent| unsent.has_remaining()) {
            match self.connection.0.borrow_mut().send_stream(self.id).write(unsent.chunk()) {
                Ok(length) => unsent.advance(length),
                Err(WriteError::Stopped(code)) => return terminated(code),
                Err(WriteError::Blocked | WriteError::ClosedStream) => return Poll::Pending,
            }
        }
        Poll::Ready(Ok(()))
    }

    fn send_data<T: Into<WriteBuf<Body>>>(&mut self, data: T) -> Result<(), StreamErrorIncoming> {
        self.unsent = Some(data.into());
        Ok(())
    }

    /// Ignores the error of a stream that the peer has stopped, since that needs no FIN.
    fn poll_finish(&mut self, _: &mut Context) -> Outcome<()> {
        let _ = self.connection.0.borrow_mut().send_stream(self.id).finish();
        Poll::Ready(Ok(()))
    }

    fn reset(&mut self, error: u64) {
        let _ = self.connection.0.borrow_mut().send_stream(self.id).reset(code(error));
    }

    fn send_id(&self) -> quic::StreamId {
        self.number()
    }
}

impl quic::RecvStream for Stream {
    type Buf = Bytes;

    fn poll_data(&mut self, _: &mut Context) -> Outcome<Option<Bytes>> {
        let mut connection = self.connection.0.borrow_mut();
        let mut stream = connection.recv_stream(self.id);
        let next = stream.read(true).map_or(Ok(None), |mut chunks| chunks.next(usize::MAX));
        self.is_receiving = matches!(next, Ok(Some(_)) | Err(ReadError::Blocked));
        match next {
            Ok(chunk) => Poll::Ready(Ok(chunk.map(|chunk| chunk.bytes))),
            Err(ReadError::Blocked) => Poll::Pending,
            Err(ReadError::Reset(code)) => terminated(code),
        }
    }

    fn stop_sending(&mut self, error: u64) {
        let _ = self.connection.0.borrow_mut().recv_stream(self.id).stop(code(error));
    }

    fn recv_id(&self) -> quic::StreamId {
        self.number()
    }
}

impl Drop for Stream {
    /// quinn lets the peer open another stream only once both directions of this one have ended.
    fn drop(&mut self) {
        let cancelled = h3::error::Code::H3_REQUEST_CANCELLED.value();
        if self.is_receiving {
            quic::RecvStream::stop_sending(self, cancelled);
        }
        let mut connection = self.connection.0.borrow_mut();
        if self.id.dir() == Dir::Bi
            && let Err(quinn_proto::FinishError::Stopped(code)) = connection.send_stream(self.id).finish()
        {
            let _ = connection.send_stream(self.id).reset(code);
        }
    }
}
