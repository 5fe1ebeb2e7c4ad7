//! HTTP/3, by the `h3` crate. It sends no reserved frames of random size.

use std::rc::Rc;
use std::sync::Arc;

use bytes::Buf;
use h3::client::SendRequest;
use h3::error::{ConnectionError, StreamError};

use super::exchanges::{Exchange, make_all};
use super::messages::{Body, Pages, Requests};
use super::quic_streams::Streams;
use super::session::{goaway_error, library_error};
use super::tasks::{Handle, Tasks};
use crate::error::Error;

/// Starts the tasks that make the requests of one connection.
pub(crate) fn client(streams: Streams, requests: Arc<Requests>) -> Tasks {
    Tasks::start(|handle| run_client(streams, requests, handle))
}

/// Starts the tasks that answer the requests of one connection.
pub(crate) fn server(streams: Streams, pages: Pages) -> Tasks {
    Tasks::start(|handle| run_server(streams, pages, handle))
}

impl From<ConnectionError> for Error {
    fn from(error: ConnectionError) -> Self {
        library_error("HTTP/3", error)
    }
}

impl From<StreamError> for Error {
    fn from(error: StreamError) -> Self {
        if matches!(error, StreamError::RemoteClosing) { goaway_error() } else { library_error("HTTP/3", error) }
    }
}

async fn run_client(streams: Streams, requests: Arc<Requests>, handle: Rc<Handle>) -> Result<(), Error> {
    let (mut connection, client) = h3::client::builder().send_grease(false).build::<_, _, Body>(streams).await?;
    handle.spawn(async move { Err(connection.wait_idle().await.into()) });
    make_all(requests, handle, |exchange| request(client.clone(), exchange)).await
}

async fn request(mut client: SendRequest<Streams, Body>, exchange: Exchange) -> Result<(), Error> {
    let requests = &exchange.requests;
    let mut stream = client.send_request(requests.headers()).await?;
    if requests.upload_bytes > 0 {
        stream.send_data(requests.body()).await?;
    }
    stream.finish().await?;
    let mut status = stream.recv_response().await?.status();
    while status.is_informational() {
        status = stream.recv_response().await?.status();
    }
    exchange.note_headers();
    let mut body_bytes = 0;
    while let Some(piece) = stream.recv_data().await? {
        body_bytes += piece.remaining() as u64;
    }
    exchange.complete(status.as_u16(), body_bytes)
}

async fn run_server(streams: Streams, pages: Pages, handle: Rc<Handle>) -> Result<(), Error> {
    let mut connection = h3::server::builder().send_grease(false).build::<_, Body>(streams).await?;
    while let Some(arriving) = connection.accept().await? {
        let pages = pages.clone();
        let reply = async move {
            let (request, mut stream) = arriving.resolve_request().await?;
            while stream.recv_data().await?.is_some() {}
            let (head, body) = pages.respond(&request);
            stream.send_response(head).await?;
            if body.has_remaining() {
                stream.send_data(body).await?;
            }
            stream.finish().await
        };
        // A client may give up one request and keep its connection.
        handle.spawn(async { reply.await.or(Ok(())) });
    }
    Ok(())
}
