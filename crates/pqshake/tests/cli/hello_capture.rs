//! Catches the first ClientHello that a program sends to a loopback port, on TCP or QUIC, and reads it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::net::{TcpListener, UdpSocket};

use pqshake_catalogue::{extension_name, is_grease};
use rustls::crypto::aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256;
use tls_parser::{TlsExtension, parse_tls_extensions, parse_tls_handshake_client_hello};

use crate::peer::{PATIENCE, accept};

/// What a TCP segment holds at an MTU of 1,500 B.
const SEGMENT_BYTES: usize = 1448;

/// One ClientHello, without its GREASE values.
#[derive(Debug)]
pub struct Hello {
    pub bytes: usize,
    /// The TCP segments or QUIC datagrams that it takes.
    pub packets: usize,
    pub groups: Vec<u16>,
    pub key_shares: Vec<u16>,
    pub schemes: Vec<u16>,
    pub compression: Vec<u16>,
    pub extensions: BTreeSet<String>,
}

/// Listens on a free port, lets `start` aim a program at it, and keeps what that returns until the hello has come.
pub fn capture<T>(on_quic: bool, start: impl FnOnce(u16) -> T) -> Hello {
    // A browser tries TCP beside QUIC, so the port must be ours for both.
    let both = |_| {
        let tcp = TcpListener::bind("127.0.0.1:0").ok()?;
        Some((UdpSocket::bind(tcp.local_addr().ok()?).ok()?, tcp))
    };
    let (udp, tcp) = (0..100).find_map(both).unwrap();
    let _program = start(tcp.local_addr().unwrap().port());
    if on_quic {
        let (message, datagrams) = from_initial_packets(&udp);
        return Hello::parse(&message, datagrams);
    }
    let (mut stream, mut header) = (accept(&tcp), [0; 5]);
    stream.read_exact(&mut header).unwrap();
    let mut message = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
    stream.read_exact(&mut message).unwrap();
    Hello::parse(&message, (header.len() + message.len()).div_ceil(SEGMENT_BYTES))
}

impl Hello {
    fn parse(message: &[u8], packets: usize) -> Self {
        let numbers = |bytes: &[u8]| Vec::from_iter(bytes.chunks(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]])));
        let (groups, key_shares, schemes, compression, extensions) = Default::default();
        let mut hello = Self { bytes: message.len(), packets, groups, key_shares, schemes, compression, extensions };
        let list = parse_tls_handshake_client_hello(&message[4..]).unwrap().1.ext.unwrap();
        for extension in parse_tls_extensions(list).unwrap().1 {
            match extension {
                TlsExtension::EllipticCurves(groups) => hello.groups = groups.iter().map(|group| group.0).collect(),
                TlsExtension::SignatureAlgorithms(schemes) => hello.schemes = schemes,
                TlsExtension::KeyShare(shares) => hello.key_shares = types(&shares[2..]),
                TlsExtension::Unknown(number, data) if number.0 == 27 => hello.compression = numbers(&data[1..]),
                _ => {}
            }
        }
        hello.extensions = types(list).into_iter().map(extension_name).collect();
        for list in [&mut hello.groups, &mut hello.key_shares, &mut hello.schemes] {
            list.retain(|&number| !is_grease(number));
        }
        hello
    }
}

/// The type of each entry in a list whose entries have a type and a length of two bytes each.
fn types(mut list: &[u8]) -> Vec<u16> {
    let next = move || {
        let (&[high, low, long, short], rest) = list.split_first_chunk()?;
        list = &rest[u16::from_be_bytes([long, short]).into()..];
        Some(u16::from_be_bytes([high, low]))
    };
    std::iter::from_fn(next).collect()
}

/// Puts the ClientHello together from the CRYPTO frames of Initial packets, and counts the datagrams that held them.
fn from_initial_packets(socket: &UdpSocket) -> (Vec<u8>, usize) {
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let (mut stream, mut buffer) = (BTreeMap::new(), [0; 2048]);
    for datagrams in 1.. {
        let length = socket.recv(&mut buffer).unwrap();
        let mut frames = decrypt_initial(&mut buffer[..length]);
        while !frames.is_empty() {
            // The others are PADDING and PING, which have nothing after their type.
            if varint(&mut frames) == 6 {
                let (offset, length) = (varint(&mut frames), varint(&mut frames));
                stream.extend((offset..).zip(frames.split_off(..length).unwrap().iter().copied()));
            }
        }
        let stated = stream.get(&2).zip(stream.get(&3)).map(|(&high, &low)| u16::from_be_bytes([high, low]));
        if stated.is_some_and(|length| stream.len() == 4 + usize::from(length)) {
            return (stream.into_values().collect(), datagrams);
        }
    }
    unreachable!("the numbers do not run out")
}

/// The frames of the Initial packet at the start of a datagram (RFC 9001, section 5).
fn decrypt_initial(datagram: &mut [u8]) -> &[u8] {
    let mut rest = &datagram[5..];
    let [connection_id, _source, _token] = [(); 3].map(|()| {
        let length = varint(&mut rest);
        rest.split_off(..length).unwrap()
    });
    let suite = TLS13_AES_128_GCM_SHA256.tls13().unwrap().quic_suite().unwrap();
    let keys = suite.keys(connection_id, rustls::Side::Server, rustls::quic::Version::V1).remote;
    let (length, number_at) = (varint(&mut rest), datagram.len() - rest.len());

    let (header, protected) = datagram.split_at_mut(number_at);
    let (number, sample) = protected.split_at_mut(4);
    keys.header.decrypt_in_place(&sample[..16], &mut header[0], number).unwrap();
    let number_bytes = 1 + usize::from(header[0] & 3);
    let number = number[..number_bytes].iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
    let (header, payload) = datagram[..number_at + length].split_at_mut(number_at + number_bytes);
    keys.packet.decrypt_in_place(number, header, payload).unwrap()
}

fn varint(bytes: &mut &[u8]) -> usize {
    let encoded = bytes.split_off(..1 << (bytes[0] >> 6)).unwrap();
    encoded[1..].iter().fold(usize::from(encoded[0] & 0x3f), |value, &byte| value << 8 | usize::from(byte))
}
