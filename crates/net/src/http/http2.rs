//! HTTP/2, by the `h2` crate, over any stack.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Buf;
use h2::client::SendRequest;
use h2::{Reason, RecvStream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::exchanges::{Exchange, make_all};
use super::messages::{Body, CONNECTION_WINDOW_BYTES, Pages, RECORD_BYTES, Requests, STREAM_WINDOW_BYTES};
use super::session::{ResponseTimes, Session, Step, TlsIo, goaway_error, library_error};
use super::tasks::{Handle, Tasks};
use crate::error::Error;

const MAX_STREAMS: u32 = 100;
const MAX_UNSENT_BYTES: usize = 4 * RECORD_BYTES;

/// One end of an HTTP/2 connection. A server's end is never done.
pub(crate) struct Http2 {
    pipe: Pipe,
    tasks: Tasks,
    /// How many of the pipe's outgoing bytes have been written to TLS.
    sent: usize,
}

/// The byte stream that `h2` reads and writes, which [`Http2::step`] connects to TLS.
#[derive(Clone, Default)]
struct Pipe(Rc<RefCell<Buffers>>);

#[derive(Default)]
struct Buffers {
    incoming: VecDeque<u8>,
    outgoing: Vec<u8>,
}

impl From<h2::Error> for Error {
    fn from(error: h2::Error) -> Self {
        let is_graceful = error.is_go_away() && error.is_remote() && error.reason() == Some(Reason::NO_ERROR);
        if is_graceful { goaway_error() } else { library_error("HTTP/2", error) }
    }
}

impl Http2 {
    pub fn client(requests: Arc<Requests>) -> Self {
        let pipe = Pipe::default();
        Self { tasks: Tasks::start(|handle| run_client(pipe.clone(), requests, handle)), pipe, sent: 0 }
    }

    pub fn server(pages: Pages) -> Self {
        let pipe = Pipe::default();
        Self { tasks: Tasks::start(|handle| run_server(pipe.clone(), pages, handle)), pipe, sent: 0 }
    }
}

impl Session for Http2 {
    fn step(&mut self, tls: &mut TlsIo) -> Result<Step, Error> {
        if self.pipe.0.borrow().outgoing.is_empty() {
            self.tasks.poll()?;
        }
        if self.response_times().last_byte_at.is_some() {
            return Ok(Step::Done);
        }
        let Buffers { incoming, outgoing } = &mut *self.pipe.0.borrow_mut();
        let moved = match &outgoing[self.sent..] {
            [] => tls.read()?.map(|bytes| incoming.extend(bytes)),
            unsent => {
                let record = &unsent[..unsent.len().min(RECORD_BYTES)];
                tls.write(record)?.map(|length| self.sent += length)
            }
        };
        if self.sent == outgoing.len() {
            outgoing.clear();
            self.sent = 0;
        }
        Ok(moved.into())
    }

    fn response_times(&self) -> ResponseTimes {
        self.tasks.response_times()
    }
}

async fn run_client(pipe: Pipe, requests: Arc<Requests>, handle: Rc<Handle>) -> Result<(), Error> {
    let mut builder = h2::client::Builder::new();
    builder.initial_window_size(STREAM_WINDOW_BYTES).initial_connection_window_size(CONNECTION_WINDOW_BYTES);
    let (client, connection) = builder.enable_push(false).handshake::<_, Body>(pipe).await?;
    handle.spawn(async { Ok(connection.await?) });
    make_all(requests, handle, |exchange| request(client.clone(), exchange)).await
}

async fn request(client: SendRequest<Body>, exchange: Exchange) -> Result<(), Error> {
    let requests = &exchange.requests;
    let (response, mut upload) = client.ready().await?.send_request(requests.headers(), requests.upload_bytes == 0)?;
    if requests.upload_bytes > 0 {
        upload.send_data(requests.body(), true)?;
    }
    let mut response = response.await?;
    exchange.note_headers();
    let body_bytes = drain(response.body_mut()).await?;
    exchange.complete(response.status().as_u16(), body_bytes)
}

async fn run_server(pipe: Pipe, pages: Pages, handle: Rc<Handle>) -> Result<(), Error> {
    let mut builder = h2::server::Builder::new();
    builder.initial_window_size(STREAM_WINDOW_BYTES).initial_connection_window_size(CONNECTION_WINDOW_BYTES);
    let mut connection = builder.max_concurrent_streams(MAX_STREAMS).handshake::<_, Body>(pipe).await?;
    while let Some((mut request, mut respond)) = connection.accept().await.transpose()? {
        let pages = pages.clone();
        let reply = async move {
            drain(request.body_mut()).await?;
            let (head, body) = pages.respond(&request);
            let mut stream = respond.send_response(head, !body.has_remaining())?;
            if body.has_remaining() { stream.send_data(body, true) } else { Ok(()) }
        };
        // A client may give up one request and keep its connection.
        handle.spawn(async { reply.await.or(Ok(())) });
    }
    Ok(())
}

async fn drain(body: &mut RecvStream) -> Result<u64, h2::Error> {
    let mut bytes = 0;
    while let Some(piece) = body.data().await.transpose()? {
        body.flow_control().release_capacity(piece.len())?;
        bytes += piece.len() as u64;
    }
    Ok(bytes)
}

impl AsyncRead for Pipe {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let incoming = &mut self.0.borrow_mut().incoming;
        if incoming.is_empty() {
            return Poll::Pending;
        }
        let room = buffer.initialize_unfilled_to(incoming.len().min(buffer.remaining()));
        Poll::Ready(incoming.read(room).map(|length| buffer.advance(length)))
    }
}

impl AsyncWrite for Pipe {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let outgoing = &mut self.0.borrow_mut().outgoing;
        let length = bytes.len().min(MAX_UNSENT_BYTES - outgoing.len());
        outgoing.extend(&bytes[..length]);
        if length == 0 { Poll::Pending } else { Poll::Ready(Ok(length)) }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
