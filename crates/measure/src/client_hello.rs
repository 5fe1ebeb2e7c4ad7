//! Decides what a client offers: its groups, its ALPN list and its extensions. It may imitate a real client.
//!
//! An imitation sends as much of the real ClientHello as its stack can. ALPN names that no server has then bring it to
//! the real size, since that is the one list which every stack lets its user fill.

use std::collections::BTreeSet;

use pqshake_catalogue::{Catalogue, Cipher, Ech, Hello, Kex, Sig, extension_name};
use pqshake_net::{first_client_hello, quic};
use pqshake_results::units::count;
use pqshake_results::{Cell, Handshake, Offer, PathSpec, QuicSpec, Side, Transport, Validation};
use pqshake_tls::dissect::ClientHello;
use pqshake_tls::{ClientConfig, EchSetting, Error, Extensions, Stack, Trust};

/// The groups of `--offer browser`.
const BROWSER_GROUPS: [&str; 4] = ["X25519MLKEM768", "X25519", "P-256", "P-384"];

/// How much larger than the real hello an imitation may be, before padding takes the place of its stack's GREASE ECH.
const MAX_EXCESS_PERCENT: u64 = 5;

const EXTENSION_HEADER_BYTES: u64 = 4;

/// The longest name that ALPN allows.
static PADDING_NAME: [u8; 255] = [b'-'; 255];

/// What a client puts in its first ClientHello, apart from its cipher suites and the schemes that the chain needs.
#[derive(Clone, Default)]
pub(crate) struct ClientOffer<'a> {
    pub groups: Vec<&'a Kex>,
    /// The client sends a key share for this many of the first groups.
    pub key_shares: usize,
    pub alpn: Vec<&'static str>,
    pub extensions: Extensions<'a>,
    /// How an imitation differs from the real client's hello.
    pub assumptions: Vec<String>,
}

/// The client that is to send an imitated hello.
pub(crate) struct Imitator<'a, 'e> {
    pub stack: &'a dyn Stack,
    pub transport: Transport,
    pub ciphers: &'a [Cipher],
    /// The protocols that it really speaks.
    pub alpn: Vec<&'static str>,
    /// What the user asked for of ECH; `None` leaves that to the real client.
    pub ech: Option<EchSetting<'e>>,
}

impl<'a> ClientOffer<'a> {
    /// What the client of a cell offers. That always includes the cell's group, `kex`, and the extensions that the cell
    /// asks for. `ech_config` is the server's ECHConfigList.
    pub fn of(cell: &Cell, kex: &'a Kex, algorithms: &'a Catalogue, ech_config: &'a [u8]) -> Result<Self, Error> {
        let standard = |name| algorithms.kex(name).expect("it is a standard group");
        let plain = |groups, key_shares| Self { groups, key_shares, alpn: cell.http.alpn_list(), ..Self::default() };
        let ech = cell.ech.map(|mode| match mode {
            Ech::Off => EchSetting::Off,
            Ech::Grease => EchSetting::Grease,
            Ech::On => EchSetting::Offer(ech_config),
        });
        let mut offer = match (cell.hello(), cell.offer, cell.handshake) {
            (Some(hello), ..) => {
                let stack = crate::libssl::stack_of(cell, Side::Client).map_err(Error::Unsupported)?;
                let (transport, alpn) = (cell.transport, vec![cell.http.alpn()]);
                Imitator { stack, transport, ciphers: &[cell.cipher], alpn, ech }.imitate(hello, algorithms)?
            }
            (_, Offer::Browser, _) => plain(BROWSER_GROUPS.map(standard).into(), 2),
            // A target may accept any other key share, so only an offer with none is sure to get a HelloRetryRequest.
            (.., Handshake::Retry) if cell.target().is_some() => plain(Vec::new(), 0),
            (.., Handshake::Retry) => plain(vec![standard(if cell.kex == "X25519" { "P-256" } else { "X25519" })], 1),
            _ => plain(Vec::new(), 1),
        };
        if !offer.groups.iter().any(|group| group.about.name == cell.kex) {
            offer.groups.push(kex);
        }
        let (extensions, compression) = (&mut offer.extensions, cell.chain.compression);
        if !compression.is_none() && !extensions.compression.contains(&compression) {
            extensions.compression.push(compression);
        }
        extensions.requests_staple |= cell.chain.ocsp;
        extensions.ech = ech.unwrap_or(extensions.ech);
        Ok(offer)
    }

    /// Whether a server that picks `kex` has to send a HelloRetryRequest.
    pub fn lacks_key_share_for(&self, kex: &Kex) -> bool {
        !self.groups[..self.key_shares].iter().any(|group| group.about.name == kex.about.name)
    }
}

impl<'e> Imitator<'_, 'e> {
    /// The offer that comes closest to a real client's hello.
    pub fn imitate(&self, hello: &'static Hello, algorithms: &'e Catalogue) -> Result<ClientOffer<'e>, Error> {
        let has_extensions = self.stack.has_optional_extensions();
        let groups = hello.groups.iter().map(|name| algorithms.kex(name).expect("it is a standard group"));
        let (groups, lacking): (Vec<_>, Vec<_>) = groups.partition(|kex| self.stack.supports_group(kex));
        let keeps_grease = hello.ech() == Ech::Grease && matches!(self.ech, None | Some(EchSetting::Grease));
        let extensions = Extensions {
            compression: if has_extensions { hello.compression.into() } else { Vec::new() },
            requests_staple: has_extensions && hello.requests_staple(),
            ech: if has_extensions && keeps_grease { EchSetting::Grease } else { EchSetting::Off },
            imitates: Some(hello),
        };
        let (key_shares, alpn) = (hello.key_shares, self.alpn.clone());
        let mut offer = ClientOffer { groups, key_shares, alpn, extensions, assumptions: Vec::new() };

        // Where the user has chosen otherwise, the real client's GREASE ECH is no part of the size.
        let is_wanted = |&&(number, _): &&(u16, usize)| keeps_grease || number != Ech::EXTENSION;
        let (wanted, unwanted): (Vec<(u16, usize)>, Vec<_>) = hello.extensions.iter().partition(is_wanted);
        let size = hello.bytes - unwanted.iter().map(|(_, bytes)| EXTENSION_HEADER_BYTES + *bytes as u64).sum::<u64>();
        let mut sent = self.hello_of(&offer)?;
        if self.ech.is_none() && 100 * sent.bytes > (100 + MAX_EXCESS_PERCENT) * size {
            offer.extensions.ech = EchSetting::Off;
            sent = self.hello_of(&offer)?;
        }
        let padding = padding(size.saturating_sub(sent.bytes));
        // Real ECH adds to that size, and a stack may send other extensions with it.
        if let Some(real @ EchSetting::Offer(_)) = self.ech {
            offer.extensions.ech = real;
            sent.extensions = self.hello_of(&offer)?.extensions;
            sent.extensions.retain(|&(number, _)| number != Ech::EXTENSION);
        }

        let wanted: BTreeSet<_> = wanted.iter().map(|&(number, _)| extension_name(number)).collect();
        let ours: BTreeSet<_> = sent.extensions.iter().map(|&(number, _)| extension_name(number)).collect();
        let lacking = wanted.difference(&ours).cloned().chain(lacking.iter().map(|kex| kex.about.name.clone()));
        let differences = Differences {
            lacking: lacking.collect(),
            added: ours.difference(&wanted).cloned().collect(),
            padding_bytes: padding.iter().map(|name| 1 + name.len() as u64).sum(),
            excess_bytes: sent.bytes.saturating_sub(size),
        };
        offer.assumptions.push(differences.sentence(hello, self.stack.name()));
        offer.assumptions.extend(smaller_datagrams(hello));
        offer.alpn.extend(padding);
        Ok(offer)
    }

    /// The hello that the stack makes of an offer, for the host that the profiles were captured with.
    pub fn hello_of(&self, offer: &ClientOffer) -> Result<ClientHello, Error> {
        let context = self.stack.client(&ClientConfig {
            groups: offer.groups.clone(),
            key_shares: offer.key_shares,
            ciphers: self.ciphers,
            schemes: Vec::new(),
            sigs: Vec::new(),
            identity: None,
            name: "localhost",
            trust: Trust::Insecure,
            savings: None,
            implementation: None,
            alpn: offer.alpn.clone(),
            early_data: false,
            extensions: offer.extensions.clone(),
        })?;
        let on_quic = || quic::Settings::new(&context, Side::Client, &PathSpec::default().quic(), Validation::None);
        let quic = (self.transport == Transport::Quic).then(on_quic).transpose()?;
        let mut sent = first_client_hello(&context, quic.as_deref())?;
        if let Some((this_time, usual)) = sent.ech_bytes().zip(self.stack.usual_ech_grease_bytes()) {
            sent.bytes = sent.bytes - this_time + usual;
        }
        Ok(sent)
    }
}

/// ALPN names that take this many bytes, with the byte of each one's length. A single byte cannot be filled.
pub(crate) fn padding(bytes: u64) -> Vec<&'static str> {
    let (bytes, longest) = (bytes as usize, 1 + PADDING_NAME.len());
    let names = if bytes < 2 { 0 } else { bytes.div_ceil(longest) };
    let name = |index| str::from_utf8(&PADDING_NAME[..(bytes + index) / names - 1]).expect("it is ASCII");
    (0..names).map(name).collect()
}

/// How an imitation differs from the real hello.
struct Differences {
    /// The extensions and groups that it lacks.
    lacking: Vec<String>,
    /// The extensions that its stack always sends, and the real client does not.
    added: Vec<String>,
    padding_bytes: u64,
    /// How much larger it is, even without padding.
    excess_bytes: u64,
}

impl Differences {
    fn sentence(&self, hello: &Hello, stack: &str) -> String {
        let mut sentence =
            format!("the ClientHello imitates that of {}. On {stack} it offers fewer cipher suites", hello.client);
        if !self.lacking.is_empty() {
            sentence += &format!(", and lacks {}", self.lacking.join(", "));
        }
        if !self.added.is_empty() {
            sentence += &format!(", and adds {}", self.added.join(", "));
        }
        sentence
            + &match (self.padding_bytes, self.excess_bytes) {
                (0, 0) => String::new(),
                (0, excess) => format!(". It is {} B larger than the real one", count(excess)),
                (padding, _) => {
                    format!(
                        ". Unused ALPN names of {} B stand in for what is missing, to reach the real size",
                        count(padding)
                    )
                }
            }
    }
}

fn smaller_datagrams(hello: &Hello) -> Option<String> {
    let real = hello.datagram_bytes.filter(|&bytes| bytes > QuicSpec::DATAGRAM_BYTES)?;
    Some(format!(
        "the client's datagrams have {} B, where those of {} have {} B, so QUIC's amplification limit is {:.0}% lower here",
        count(QuicSpec::DATAGRAM_BYTES),
        hello.client,
        count(real),
        100.0 - 100.0 * QuicSpec::DATAGRAM_BYTES as f64 / real as f64
    ))
}

/// A warning for each thing in a cell that its imitated client does not offer. `sigs` are those of the server's chain.
pub(crate) fn not_offered<'a>(cell: &Cell, sigs: impl Iterator<Item = &'a Sig>) -> Vec<String> {
    let Some(hello) = cell.hello() else { return Vec::new() };
    let mut lacking = Vec::new();
    if !hello.groups.contains(&cell.kex.as_str()) {
        lacking.push(cell.kex.clone());
    }
    for sig in sigs.filter(|sig| !hello.offers_scheme(sig.about.code_point)) {
        if !lacking.contains(&sig.about.name) {
            lacking.push(sig.about.name.clone());
        }
    }
    let compression = cell.chain.compression;
    if !compression.is_none() && !hello.compression.contains(&compression) {
        lacking.push(format!("{} certificate compression", compression.name()));
    }
    if cell.chain.ocsp && !hello.requests_staple() {
        lacking.push("OCSP stapling".into());
    }
    let (client, transport) = (hello.client, cell.transport.name());
    let lacking = lacking.iter().map(|what| format!("{client} does not offer {what} on {transport}"));
    let mtc = cell.chain.mtc.as_ref().map(|_| format!("{client} does not accept Merkle Tree Certificates by default"));
    lacking.chain(mtc).map(|lack| lack + "; it was measured as if it did").collect()
}

#[cfg(test)]
mod tests {
    use pqshake_catalogue::ClientProfile;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn padding_takes_exactly_the_bytes_asked_for(bytes in 2..3000u64) {
            let names = padding(bytes);
            prop_assert!(names.iter().all(|name| (1..=255).contains(&name.len())));
            prop_assert_eq!(names.iter().map(|name| 1 + name.len() as u64).sum::<u64>(), bytes);
        }
    }

    #[test]
    fn every_stack_comes_within_five_percent_of_each_hello_and_says_how_it_differs() {
        let algorithms = Catalogue::builtin();
        let on_tcp = pqshake_tls::stacks().iter().map(|&stack| (stack, Transport::Tcp));
        let on_quic =
            [Cell::RUSTLS, Cell::DEFAULT_STACK].map(|name| (pqshake_tls::stack(name).unwrap(), Transport::Quic));
        for (stack, transport) in on_tcp.chain(on_quic) {
            for hello in ClientProfile::ALL.map(|profile| profile.hello(transport == Transport::Quic)) {
                let alpn = vec![transport.default_http().alpn()];
                let imitator = Imitator { stack, transport, ciphers: &[Cipher::default()], alpn, ech: None };
                if stack.name() == "s2n" && hello.key_shares > 2 {
                    assert!(matches!(imitator.imitate(hello, &algorithms), Err(Error::Unsupported(_))));
                    continue;
                }
                let offer = imitator.imitate(hello, &algorithms).unwrap();
                let (sent, said) = (imitator.hello_of(&offer).unwrap(), &offer.assumptions[0]);
                assert!((hello.bytes - 1..=hello.bytes * 105 / 100).contains(&sent.bytes), "{sent:?}: {said}");
                for name in hello.extensions.iter().map(|&(number, _)| extension_name(number)) {
                    let is_sent = sent.extensions.iter().any(|&(number, _)| extension_name(number) == name);
                    assert_ne!(is_sent, said.contains(&name), "{name}: {said}");
                }
            }
        }
    }
}
