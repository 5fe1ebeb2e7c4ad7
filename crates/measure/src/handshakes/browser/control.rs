//! The page that tells a browser what to fetch. It is served on the loopback of the client's namespace, and its script
//! asks for the next order with each report.

use std::io;
use std::time::Duration;

use pqshake_results::{ResponseEvent, WebPage};
use serde::{Deserialize, Serialize};
use tiny_http::{Header, Method, Request, Response, Server};

const PAGE: &str = concat!("<!doctype html><script type=module>", include_str!("control.js"), "</script>");

/// The requests of one load.
#[derive(Serialize)]
pub(super) struct Order(Vec<Fetch>);

#[derive(Serialize)]
struct Fetch {
    url: String,
    bytes: u64,
    after: Option<ResponseEvent>,
    delay_ms: u64,
}

/// The times of a load by the browser's Resource Timing, from when it began to connect.
#[derive(Deserialize)]
pub(super) struct Timing {
    pub first_byte_ms: f64,
    pub last_byte_ms: f64,
}

/// The times of a load, or the browser's message if it failed.
pub(super) type Report = Result<Timing, String>;

impl Order {
    /// `ports` has one for each connection of the page, which makes that an origin of its own.
    pub fn of(page: &WebPage, host: &str, ports: &[u16]) -> Self {
        let fetches = page.requests.iter().enumerate().map(|(index, request)| Fetch {
            url: format!("https://{host}:{}/{}?{index}", ports[request.connection], request.bytes),
            bytes: request.bytes,
            after: request.after,
            delay_ms: request.delay_ms,
        });
        Self(fetches.collect())
    }
}

/// The server of the page.
pub(super) struct Control {
    server: Server,
    /// The script's request for its next order.
    waiting: Option<Request>,
}

impl Control {
    pub fn start() -> io::Result<Self> {
        Ok(Self { server: Server::http("127.0.0.1:0").map_err(io::Error::other)?, waiting: None })
    }

    /// The address of the page.
    pub fn url(&self) -> String {
        format!("http://{}/", self.server.server_addr())
    }

    /// Waits up to `limit` for one request of the browser, and returns whether its script is ready for an order.
    pub fn is_ready(&mut self, limit: Duration) -> io::Result<bool> {
        if self.waiting.is_none() {
            self.receive(limit)?;
        }
        Ok(self.waiting.is_some())
    }

    /// Gives the script an order.
    pub fn order(&mut self, order: &Order) -> io::Result<()> {
        // The report of a load that ran out of time may have come since.
        self.is_ready(Duration::ZERO)?;
        let request = self.waiting.take().ok_or_else(|| io::Error::other("the browser has stopped answering"))?;
        request.respond(Response::from_data(serde_json::to_vec(order)?))
    }

    /// The report on the last order, if it has come.
    pub fn report(&mut self) -> io::Result<Option<Report>> {
        self.receive(Duration::ZERO)
    }

    fn receive(&mut self, limit: Duration) -> io::Result<Option<Report>> {
        let next = if limit.is_zero() { self.server.try_recv() } else { self.server.recv_timeout(limit) };
        let Some(mut request) = next? else { return Ok(None) };
        if *request.method() == Method::Post {
            let report = serde_json::from_reader(request.as_reader())?;
            self.waiting = Some(request);
            return Ok(report);
        }
        let html = Header::from_bytes("Content-Type", "text/html").expect("the header is valid");
        request.respond(Response::from_string(PAGE).with_header(html)).map(|()| None)
    }
}
