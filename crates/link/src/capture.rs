//! Writes a trace as pcapng.

use std::io;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;
use pcap_file::pcapng::blocks::unknown::UnknownBlock;
use pcap_file::{DataLink, Endianness};

use crate::{End, Trace};

const DECRYPTION_SECRETS_BLOCK: u32 = 0x0a;
const TLS_KEY_LOG: u32 = 0x544c_534b;

/// The connection as the client's interface saw it, with a key log for Wireshark to use.
pub fn pcapng(trace: &Trace, key_log: &str) -> io::Result<Vec<u8>> {
    let mut writer = PcapNgWriter::with_endianness(Vec::new(), Endianness::Little).map_err(io::Error::other)?;
    writer.write_pcapng_block(InterfaceDescriptionBlock::new(DataLink::RAW, 0)).map_err(io::Error::other)?;

    let mut secrets = [&TLS_KEY_LOG.to_le_bytes(), &(key_log.len() as u32).to_le_bytes(), key_log.as_bytes()].concat();
    secrets.resize(secrets.len().next_multiple_of(4), 0);
    let block = UnknownBlock::new(DECRYPTION_SECRETS_BLOCK, secrets.len() as u32 + 12, &secrets);
    writer.write_pcapng_block(block).map_err(io::Error::other)?;

    let mut seen: Vec<_> = trace
        .packets
        .iter()
        .filter_map(|packet| {
            Some((if packet.sender == End::Client { packet.entered } else { packet.delivered? }, packet))
        })
        .collect();
    seen.sort_by_key(|(moment, _)| *moment);
    let (now, since_epoch) = (Instant::now(), SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default());
    for (moment, packet) in seen {
        let block = EnhancedPacketBlock {
            interface_id: 0,
            timestamp: since_epoch.saturating_sub(now - moment),
            original_len: packet.data.len() as u32,
            data: packet.data.as_slice().into(),
            options: Vec::new(),
        };
        writer.write_pcapng_block(block).map_err(io::Error::other)?;
    }
    Ok(writer.into_inner())
}
