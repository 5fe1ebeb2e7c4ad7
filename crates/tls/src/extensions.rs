//! The optional extensions of a client or a server: certificate compression, OCSP stapling and ECH.

use pqshake_catalogue::{Compression, Ech, Hello};
use serde::{Deserialize, Serialize};

use crate::text_file;

/// What an endpoint does beyond a plain handshake. The default is nothing.
#[derive(Clone, Default)]
pub struct Extensions<'a> {
    /// The algorithms that a client offers for the server's certificates, or that a server compresses its own with.
    pub compression: Vec<Compression>,
    /// A client asks for an OCSP response. rustls always does. A server staples the one in its chain, if there is one.
    pub requests_staple: bool,
    /// Its part in Encrypted Client Hello.
    pub ech: EchSetting<'a>,
    /// A client lists this hello's signature schemes first, and sends as many of its other extensions as its stack can.
    pub imitates: Option<&'static Hello>,
}

/// An endpoint's part in Encrypted Client Hello (RFC 9849).
#[derive(Clone, Copy, Default)]
pub enum EchSetting<'a> {
    /// None.
    #[default]
    Off,
    /// A client sends an extension of random bytes.
    Grease,
    /// A client encrypts its ClientHello for one of the configurations in this ECHConfigList.
    Offer(&'a [u8]),
    /// A server decrypts ClientHellos with this key.
    Accept(&'a EchKey),
}

impl EchSetting<'_> {
    /// What the ClientHello of a successful handshake has of ECH.
    pub fn mode(self) -> Ech {
        match self {
            Self::Off => Ech::Off,
            Self::Grease => Ech::Grease,
            Self::Offer(_) | Self::Accept(_) => Ech::On,
        }
    }
}

/// A server's private key for ECH, with the ECHConfigList that its clients need.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EchKey {
    /// Both, in the PEM format of RFC 9934, which OpenSSL and nginx read.
    pub(crate) pem: String,
    /// The ECHConfigList.
    #[serde(with = "hex")]
    pub config_list: Vec<u8>,
}

const CONFIG_LABEL: &str = "ECHCONFIG";

impl EchKey {
    /// The name in the SNI of the outer ClientHello.
    pub const PUBLIC_NAME: &str = "public.example";

    /// The ECHConfigList as a DNS HTTPS record shows it.
    pub fn config_base64(&self) -> String {
        openssl::base64::encode_block(&self.config_list)
    }
}

/// Reads an ECHConfigList from PEM, or from the base64 that a DNS HTTPS record shows.
pub fn read_ech_config_list(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let text = text_file::decode(bytes);
    let base64 = text.trim().trim_start_matches("ech=").trim_matches('"');
    let wrapped = format!("-----BEGIN {CONFIG_LABEL}-----\n{base64}\n-----END {CONFIG_LABEL}-----");
    let blocks = pem::parse_many(if text.contains("-----BEGIN") { &*text } else { &wrapped }).unwrap_or_default();
    let list = blocks.into_iter().find(|block| block.tag() == CONFIG_LABEL).map(pem::Pem::into_contents);
    let has_its_length = |list: &Vec<u8>| match list.split_first_chunk() {
        Some((&length, rest)) => !rest.is_empty() && usize::from(u16::from_be_bytes(length)) == rest.len(),
        None => false,
    };
    list.filter(has_its_length).ok_or_else(|| {
        "this is no ECHConfigList; give the base64 after `ech=` in the host's DNS HTTPS record, or a PEM file with an \
         ECHCONFIG block"
            .into()
    })
}

#[test]
fn an_ech_config_list_is_read_from_pem_and_from_the_text_of_a_dns_record() {
    let key = EchKey::generate().unwrap();
    let (pem, base64) = (&key.pem, key.config_base64());
    let saved_on_windows = format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    for text in [pem, &saved_on_windows, &base64, &format!("ech=\"{base64}\"\n")] {
        assert_eq!(read_ech_config_list(text.as_bytes()).as_ref(), Ok(&key.config_list), "{text}");
    }
    for text in ["", "absent.pem", &base64[..40]] {
        assert!(read_ech_config_list(text.as_bytes()).unwrap_err().contains("no ECHConfigList"), "{text}");
    }
}
