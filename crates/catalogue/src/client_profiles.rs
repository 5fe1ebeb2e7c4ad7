//! What real clients put in their ClientHello. A test holds each profile to a capture of its client.

use crate::Cipher::{self, Aes128Gcm, Aes256Gcm, ChaCha20Poly1305};
use crate::Compression::{self, Brotli, Zlib, Zstd};
use crate::Ech;

/// A client, with its first ClientHello on each transport.
#[derive(Debug)]
pub struct ClientProfile {
    /// The name that `--offer` takes.
    pub name: &'static str,
    /// Its hello on TCP.
    pub tcp: Hello,
    /// Its hello on QUIC.
    pub quic: Hello,
}

/// A ClientHello for the host `localhost`, with no session to resume. Each list is in the client's order.
#[derive(Debug)]
pub struct Hello {
    /// The program that sends it, with the version that was captured.
    pub client: &'static str,
    /// The length of the message, without a record header. Where the length varies, it is one from the middle.
    pub bytes: u64,
    /// The cipher suites of TLS 1.3.
    pub ciphers: [Cipher; 3],
    /// The groups, by their names in the catalogue.
    pub groups: &'static [&'static str],
    /// It has a key share for this many of the first groups.
    pub key_shares: usize,
    /// The numbers of its signature schemes.
    pub(crate) scheme_code_points: &'static [u16],
    /// The algorithms with which the server may compress its certificates.
    pub compression: &'static [Compression],
    /// The number of each extension, with the length of its data. `0x0a0a` stands for any GREASE value.
    pub extensions: &'static [(u16, usize)],
    /// On QUIC, the size to which it pads its first datagrams, over IPv4.
    pub datagram_bytes: Option<u64>,
}

impl ClientProfile {
    /// Every profile.
    pub const ALL: [&'static Self; 3] = [&CHROME, &FIREFOX, &CURL];

    /// The profiles of browsers.
    pub const BROWSERS: [&'static Self; 2] = [&CHROME, &FIREFOX];

    /// Its hello on one of the two transports.
    pub fn hello(&self, on_quic: bool) -> &Hello {
        if on_quic { &self.quic } else { &self.tcp }
    }
}

impl Hello {
    /// The name of its client, without the version.
    pub fn program(&self) -> &'static str {
        self.client.split([' ', '\'']).next().unwrap_or_default()
    }

    /// Whether it asks for an OCSP staple, with `status_request`.
    pub fn requests_staple(&self) -> bool {
        self.has_extension(5)
    }

    /// Whether it lists the signature scheme with this number.
    pub fn offers_scheme(&self, code_point: u16) -> bool {
        self.scheme_code_points.contains(&code_point)
    }

    /// Whether it has the extension with this number.
    pub fn has_extension(&self, code_point: u16) -> bool {
        self.extensions.iter().any(|&(own, _)| own == code_point)
    }

    /// What it has of ECH, given that the client knows no ECHConfig of the server.
    pub fn ech(&self) -> Ech {
        if self.has_extension(Ech::EXTENSION) { Ech::Grease } else { Ech::Off }
    }
}

/// Chrome, as Debian's Chromium. Its GREASE ECH extension has one of four lengths, from 186 to 282 B.
#[rustfmt::skip]
pub static CHROME: ClientProfile = ClientProfile {
    name: "chrome",
    tcp: Hello {
        client: "Chrome 156",
        bytes: 1_944,
        ciphers: [Aes128Gcm, Aes256Gcm, ChaCha20Poly1305],
        groups: &["X25519MLKEM768", "X25519", "P-256", "P-384"],
        key_shares: 2,
        scheme_code_points: &[0x0904, 0x0905, 0x0906, 0x0403, 0x0804, 0x0401, 0x0503, 0x0805, 0x0501, 0x0806, 0x0601],
        compression: &[Brotli],
        extensions: &[
            (0x0a0a, 0), (0, 14), (5, 5), (10, 12), (11, 2), (13, 26), (16, 14), (18, 0), (23, 0), (27, 3), (35, 0),
            (43, 7), (45, 2), (51, 1_263), (0x44cd, 5), (0xca34, 186), (0xfe0d, 218), (0xff01, 1), (0x0a0a, 1),
        ],
        datagram_bytes: None,
    },
    quic: Hello {
        client: "Chrome 156",
        bytes: 1_904,
        ciphers: [Aes128Gcm, Aes256Gcm, ChaCha20Poly1305],
        groups: &["X25519MLKEM768", "X25519", "P-256", "P-384"],
        key_shares: 2,
        scheme_code_points: &[0x0403, 0x0804, 0x0401, 0x0503, 0x0805, 0x0501, 0x0806, 0x0601, 0x0201],
        compression: &[Brotli],
        extensions: &[
            (0, 14), (10, 10), (13, 20), (16, 5), (27, 3), (43, 3), (45, 2), (51, 1_258), (57, 81), (0x44cd, 5),
            (0xca34, 186), (0xfe0d, 218),
        ],
        datagram_bytes: Some(1_250),
    },
};

/// Firefox, as its Extended Support Release.
#[rustfmt::skip]
pub static FIREFOX: ClientProfile = ClientProfile {
    name: "firefox",
    tcp: Hello {
        client: "Firefox 153",
        bytes: 1_887,
        ciphers: [Aes128Gcm, ChaCha20Poly1305, Aes256Gcm],
        groups: &["X25519MLKEM768", "X25519", "P-256", "P-384", "P-521", "FFDHE-2048", "FFDHE-3072"],
        key_shares: 3,
        scheme_code_points: &[0x0403, 0x0503, 0x0603, 0x0804, 0x0805, 0x0806, 0x0401, 0x0501, 0x0601, 0x0203, 0x0201],
        compression: &[Zlib, Brotli, Zstd],
        extensions: &[
            (0, 14), (5, 5), (10, 16), (11, 2), (13, 24), (16, 14), (18, 0), (23, 0), (27, 7), (28, 2), (34, 10),
            (35, 0), (43, 5), (45, 2), (51, 1_327), (0xfe0d, 281), (0xff01, 1),
        ],
        datagram_bytes: None,
    },
    quic: Hello {
        client: "Firefox 153",
        bytes: 1_884,
        ciphers: [Aes128Gcm, ChaCha20Poly1305, Aes256Gcm],
        groups: &["X25519MLKEM768", "X25519", "P-256", "P-384", "P-521"],
        key_shares: 3,
        scheme_code_points: &[0x0403, 0x0503, 0x0603, 0x0203, 0x0804, 0x0805, 0x0806, 0x0401, 0x0501, 0x0601, 0x0201],
        compression: &[Zlib, Zstd, Brotli],
        extensions: &[
            (0, 14), (5, 5), (10, 12), (13, 24), (16, 5), (23, 0), (27, 7), (28, 2), (34, 10), (43, 3), (45, 2),
            (51, 1_327), (57, 80), (0xfe0d, 281), (0xff01, 1),
        ],
        datagram_bytes: Some(1_252),
    },
};

/// curl on OpenSSL. Most builds of it have no HTTP/3, so its hello on QUIC is that of OpenSSL's own QUIC client.
#[rustfmt::skip]
pub static CURL: ClientProfile = ClientProfile {
    name: "curl",
    tcp: Hello {
        client: "curl 8.23 on OpenSSL 3.6",
        bytes: 1_553,
        ciphers: [Aes256Gcm, ChaCha20Poly1305, Aes128Gcm],
        groups: &["X25519MLKEM768", "X25519", "P-256", "X448", "P-384", "P-521", "FFDHE-2048", "FFDHE-3072"],
        key_shares: 2,
        scheme_code_points: &[
            0x0905, 0x0906, 0x0904, 0x0403, 0x0503, 0x0603, 0x0807, 0x0808, 0x081a, 0x081b, 0x081c, 0x0809, 0x080a,
            0x080b, 0x0804, 0x0805, 0x0806, 0x0401, 0x0501, 0x0601, 0x0303, 0x0301, 0x0302, 0x0402, 0x0502, 0x0602,
        ],
        compression: &[],
        extensions: &[
            (0, 14), (10, 18), (11, 2), (13, 54), (16, 14), (22, 0), (23, 0), (43, 5), (45, 2), (49, 0), (51, 1_258),
            (0xff01, 1),
        ],
        datagram_bytes: None,
    },
    quic: Hello {
        client: "curl's TLS library, OpenSSL 3.6",
        bytes: 1_492,
        ciphers: [Aes256Gcm, ChaCha20Poly1305, Aes128Gcm],
        groups: &["X25519MLKEM768", "X25519", "P-256", "X448", "P-384", "P-521", "FFDHE-2048", "FFDHE-3072"],
        key_shares: 2,
        scheme_code_points: &[
            0x0905, 0x0906, 0x0904, 0x0403, 0x0503, 0x0603, 0x0807, 0x0808, 0x081a, 0x081b, 0x081c, 0x0809, 0x080a,
            0x080b, 0x0804, 0x0805, 0x0806, 0x0401, 0x0501, 0x0601,
        ],
        compression: &[],
        extensions: &[
            (0, 14), (10, 18), (11, 2), (13, 42), (16, 5), (22, 0), (23, 0), (35, 0), (43, 3), (45, 2), (51, 1_258),
            (57, 49),
        ],
        datagram_bytes: Some(1_200),
    },
};

#[test]
fn every_group_and_scheme_of_a_profile_has_a_name() {
    let catalogue = crate::Catalogue::builtin();
    for hello in ClientProfile::ALL.iter().flat_map(|profile| [&profile.tcp, &profile.quic]) {
        assert!(hello.groups.iter().all(|name| catalogue.algorithm_named(name).is_some()), "{hello:?}");
        assert!(hello.schemes().iter().all(|scheme| !scheme.name.starts_with("0x")), "{hello:?}");
    }
}
