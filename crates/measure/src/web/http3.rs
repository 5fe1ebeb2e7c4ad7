//! HTTP/3, by the `h3` crate. It sends no reserved frames of random size.

use bytes::Buf;
use h3::error::{ConnectionError, StreamError};

pub(crate) use super::streams::Streams;
use super::tasks::{Shared, Tasks};
use super::{Filler, Pages, Requests, Trouble};

pub(crate) fn client(streams: Streams, requests: Requests) -> Tasks {
    Tasks::start(|shared| ask(streams, requests, shared))
}

pub(crate) fn server(streams: Streams, pages: Pages) -> Tasks {
    Tasks::start(|shared| answer(streams, pages, shared))
}

impl From<ConnectionError> for Trouble {
    fn from(error: ConnectionError) -> Self {
        Self::of("HTTP/3", error)
    }
}

impl From<StreamError> for Trouble {
    fn from(error: StreamError) -> Self {
        if matches!(error, StreamError::RemoteClosing) { Self::of_goaway() } else { Self::of("HTTP/3", error) }
    }
}

async fn ask(streams: Streams, requests: Requests, shared: Shared) -> Result<(), Trouble> {
    let (mut connection, mut client) = h3::client::builder().send_grease(false).build::<_, _, Filler>(streams).await?;
    shared.spawn(async move { Err(connection.wait_idle().await.into()) });
    for _ in 0..requests.count {
        let mut stream = client.send_request(requests.head()).await?;
        if requests.upload_bytes > 0 {
            stream.send_data(Filler(requests.upload_bytes)).await?;
        }
        stream.finish().await?;
        let mut status = stream.recv_response().await?.status();
        while status.is_informational() {
            status = stream.recv_response().await?.status();
        }
        shared.note_a_head();
        let mut body_bytes = 0;
        while let Some(piece) = stream.recv_data().await? {
            body_bytes += piece.remaining() as u64;
        }
        requests.check(status, body_bytes)?;
        shared.note_a_response();
    }
    shared.finish().await
}

async fn answer(streams: Streams, pages: Pages, shared: Shared) -> Result<(), Trouble> {
    let mut connection = h3::server::builder().send_grease(false).build::<_, Filler>(streams).await?;
    while let Some(arriving) = connection.accept().await? {
        let reply = async move {
            let (request, mut stream) = arriving.resolve_request().await?;
            while stream.recv_data().await?.is_some() {}
            let (head, body) = pages.answer(&request);
            stream.send_response(head).await?;
            if body.has_remaining() {
                stream.send_data(body).await?;
            }
            stream.finish().await
        };
        // A client may give up one request and keep its connection.
        shared.spawn(async { reply.await.or(Ok(())) });
    }
    Ok(())
}
