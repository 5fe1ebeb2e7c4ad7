//! Stands in for TLS in a simulated QUIC handshake. It sends zeros of the right sizes, and encrypts nothing.

use std::any::Any;
use std::sync::{Arc, Mutex};

use bytes::BytesMut;
use pqshake_net::lock;
use pqshake_results::{Side, Sides};
use quinn_proto::crypto::{
    ClientConfig, CryptoError, ExportKeyingMaterialError, HeaderKey, KeyPair, Keys, PacketKey, ServerConfig, Session,
    UnsupportedVersion,
};
use quinn_proto::transport_parameters::TransportParameters;
use quinn_proto::{ConnectError, ConnectionId, TransportError};

use super::Handshake;

/// The size of the tag and of the sample for header protection, in every cipher suite of QUIC.
const TAG_BYTES: usize = 16;
/// The client's last flight comes after all that is predicted, so any size serves.
const FINISHED_BYTES: u64 = 52;

/// Both sides of one handshake, and how far each has come.
pub(super) struct Script {
    writes: Sides<Vec<Write>>,
    progress: Mutex<Sides<Progress>>,
}

/// What a side writes once it has read so much.
struct Write {
    after_bytes: u64,
    bytes: u64,
    /// Whether the next keys follow it.
    changes_keys: bool,
}

#[derive(Default)]
struct Progress {
    read_bytes: u64,
    writes: usize,
    parameters: Option<TransportParameters>,
}

impl Script {
    pub fn new(handshake: &Handshake) -> Arc<Self> {
        let write = |after_bytes, bytes, changes_keys| Write { after_bytes, bytes, changes_keys };
        let (first_hello, hellos) = (handshake.first_hello_bytes, handshake.client_hello_bytes());
        let mut writes = Sides { client: vec![write(0, first_hello, false)], server: Vec::new() };
        if let Some(retry) = handshake.retry {
            writes.server.push(write(first_hello, retry.server, false));
            writes.client.push(write(retry.server, retry.client, false));
        }
        let (start, server_hello) = (handshake.flight_start(), handshake.server_hello_bytes);
        writes.server.push(write(hellos, server_hello, true));
        writes.server.push(write(hellos, handshake.flight_bytes - server_hello, true));
        writes.client.push(write(start + server_hello, 0, true));
        writes.client.push(write(start + handshake.flight_bytes, FINISHED_BYTES, true));
        Arc::new(Self { writes, progress: Mutex::default() })
    }

    /// How many bytes of its peer's messages a side has read.
    pub fn read_bytes(&self, side: Side) -> u64 {
        lock(&self.progress)[side].read_bytes
    }

    fn session(self: Arc<Self>, side: Side, parameters: &TransportParameters) -> Box<dyn Session> {
        lock(&self.progress)[side].parameters = Some(*parameters);
        Box::new(ScriptedSession { script: self, side })
    }
}

impl ClientConfig for Script {
    fn start_session(
        self: Arc<Self>,
        _: u32,
        _: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn Session>, ConnectError> {
        Ok(self.session(Side::Client, parameters))
    }
}

impl ServerConfig for Script {
    fn initial_keys(&self, _: u32, _: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        Ok(keys())
    }

    fn retry_tag(&self, _: u32, _: &ConnectionId, _: &[u8]) -> [u8; 16] {
        [0; TAG_BYTES]
    }

    fn start_session(self: Arc<Self>, _: u32, parameters: &TransportParameters) -> Box<dyn Session> {
        self.session(Side::Server, parameters)
    }
}

struct ScriptedSession {
    script: Arc<Script>,
    side: Side,
}

impl Session for ScriptedSession {
    fn read_handshake(&mut self, bytes: &[u8]) -> Result<bool, TransportError> {
        lock(&self.script.progress)[self.side].read_bytes += bytes.len() as u64;
        Ok(false)
    }

    fn write_handshake(&mut self, buffer: &mut Vec<u8>) -> Option<Keys> {
        let progress = &mut lock(&self.script.progress)[self.side];
        let next = self.script.writes[self.side].get(progress.writes);
        let write = next.filter(|write| write.after_bytes <= progress.read_bytes)?;
        progress.writes += 1;
        buffer.resize(buffer.len() + write.bytes as usize, 0);
        write.changes_keys.then(keys)
    }

    fn is_handshaking(&self) -> bool {
        self.script.read_bytes(self.side) < self.script.writes[self.side.peer()].iter().map(|write| write.bytes).sum()
    }

    fn transport_parameters(&self) -> Result<Option<TransportParameters>, TransportError> {
        Ok(lock(&self.script.progress)[self.side.peer()].parameters)
    }

    fn initial_keys(&self, _: &ConnectionId, _: quinn_proto::Side) -> Keys {
        keys()
    }

    fn next_1rtt_keys(&mut self) -> Option<KeyPair<Box<dyn PacketKey>>> {
        Some(keys().packet)
    }

    fn is_valid_retry(&self, _: &ConnectionId, _: &[u8], _: &[u8]) -> bool {
        true
    }

    fn handshake_data(&self) -> Option<Box<dyn Any>> {
        None
    }

    fn peer_identity(&self) -> Option<Box<dyn Any>> {
        None
    }

    fn early_crypto(&self) -> Option<(Box<dyn HeaderKey>, Box<dyn PacketKey>)> {
        None
    }

    fn early_data_accepted(&self) -> Option<bool> {
        None
    }

    fn export_keying_material(&self, _: &mut [u8], _: &[u8], _: &[u8]) -> Result<(), ExportKeyingMaterialError> {
        Err(ExportKeyingMaterialError)
    }
}

fn keys() -> Keys {
    Keys {
        header: KeyPair { local: Box::new(NullKey), remote: Box::new(NullKey) },
        packet: KeyPair { local: Box::new(NullKey), remote: Box::new(NullKey) },
    }
}

struct NullKey;

impl HeaderKey for NullKey {
    fn decrypt(&self, _: usize, _: &mut [u8]) {}

    fn encrypt(&self, _: usize, _: &mut [u8]) {}

    fn sample_size(&self) -> usize {
        TAG_BYTES
    }
}

impl PacketKey for NullKey {
    fn encrypt(&self, _: u64, _: &mut [u8], _: usize) {}

    fn decrypt(&self, _: u64, _: &[u8], payload: &mut BytesMut) -> Result<(), CryptoError> {
        payload.truncate(payload.len().checked_sub(TAG_BYTES).ok_or(CryptoError)?);
        Ok(())
    }

    fn tag_len(&self) -> usize {
        TAG_BYTES
    }

    fn confidentiality_limit(&self) -> u64 {
        u64::MAX
    }

    fn integrity_limit(&self) -> u64 {
        u64::MAX
    }
}
