//! Devices, addresses and routes in the calling thread's namespace.

use std::io;
use std::net::Ipv4Addr;

use netlink_packet_core::{NLM_F_ACK, NLM_F_CREATE, NLM_F_REPLACE, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_route::address::{AddressAttribute, AddressMessage};
use netlink_packet_route::link::{InfoData, InfoKind, InfoVeth, LinkAttribute, LinkFlags, LinkInfo, LinkMessage};
use netlink_packet_route::route::{
    RouteAttribute, RouteHeader, RouteMessage, RouteMetric, RouteProtocol, RouteScope, RouteType,
};
use netlink_packet_route::{AddressFamily, RouteNetlinkMessage};
use netlink_sys::{Socket, protocols::NETLINK_ROUTE};
use nix::net::if_::if_nametoindex;

use super::namespace::Namespace;
use crate::TcpSettings;

/// A routing socket.
pub(super) struct Netlink(Socket);

impl Netlink {
    pub fn open() -> io::Result<Self> {
        Socket::new(NETLINK_ROUTE).map(Self)
    }

    pub fn add_veth(
        &mut self,
        name: &str,
        peer_name: &str,
        peer_mac: [u8; 6],
        peer_home: &Namespace,
        mtu: u32,
    ) -> io::Result<()> {
        let mut peer = LinkMessage::default();
        peer.attributes = vec![
            LinkAttribute::IfName(peer_name.into()),
            LinkAttribute::Address(peer_mac.into()),
            LinkAttribute::Mtu(mtu),
            LinkAttribute::NetNsFd(peer_home.descriptor()),
        ];
        let mut link = LinkMessage::default();
        link.attributes = vec![
            LinkAttribute::IfName(name.into()),
            LinkAttribute::Mtu(mtu),
            LinkAttribute::LinkInfo(vec![
                LinkInfo::Kind(InfoKind::Veth),
                LinkInfo::Data(InfoData::Veth(InfoVeth::Peer(peer))),
            ]),
        ];
        self.request(RouteNetlinkMessage::NewLink(link), NLM_F_CREATE)
    }

    /// Returns the device's index.
    pub fn bring_up(&mut self, name: &str) -> io::Result<u32> {
        let mut link = LinkMessage::default();
        let index = if_nametoindex(name)?;
        link.header.index = index;
        link.header.flags = LinkFlags::Up | LinkFlags::Noarp;
        link.header.change_mask = link.header.flags;
        self.request(RouteNetlinkMessage::SetLink(link), 0).map(|()| index)
    }

    /// Gives the device the address `own`, and a route from there to `peer`.
    pub fn add_route(&mut self, device: &str, own: Ipv4Addr, peer: Ipv4Addr, tcp: &TcpSettings) -> io::Result<()> {
        let index = if_nametoindex(device)?;
        let mut address = AddressMessage::default();
        address.header.family = AddressFamily::Inet;
        address.header.prefix_len = 32;
        address.header.index = index;
        address.attributes = vec![AddressAttribute::Local(own.into()), AddressAttribute::Address(own.into())];
        self.request(RouteNetlinkMessage::NewAddress(address), NLM_F_CREATE | NLM_F_REPLACE)?;

        let mut route = RouteMessage::default();
        route.header.address_family = AddressFamily::Inet;
        route.header.destination_prefix_length = 32;
        route.header.table = RouteHeader::RT_TABLE_MAIN;
        route.header.protocol = RouteProtocol::Static;
        route.header.scope = RouteScope::Link;
        route.header.kind = RouteType::Unicast;
        let metrics =
            vec![RouteMetric::Mtu(tcp.mtu), RouteMetric::InitCwnd(tcp.initcwnd), RouteMetric::CcAlgo(tcp.cc.clone())];
        route.attributes = vec![
            RouteAttribute::Destination(peer.into()),
            // A UDP server on every address would answer from the first.
            RouteAttribute::PrefSource(own.into()),
            RouteAttribute::Oif(index),
            RouteAttribute::Metrics(metrics),
        ];
        self.request(RouteNetlinkMessage::NewRoute(route), NLM_F_CREATE | NLM_F_REPLACE)
    }

    fn request(&mut self, message: RouteNetlinkMessage, flags: u16) -> io::Result<()> {
        let mut message = NetlinkMessage::from(message);
        message.header.flags = NLM_F_REQUEST | NLM_F_ACK | flags;
        message.finalize();
        let mut bytes = vec![0; message.buffer_len()];
        message.serialize(&mut bytes);
        self.0.send(&bytes, 0)?;

        let (reply, _) = self.0.recv_from_full()?;
        match NetlinkMessage::<RouteNetlinkMessage>::deserialize(&reply).map_err(io::Error::other)?.payload {
            NetlinkPayload::Error(error) if error.code.is_some() => Err(error.to_io()),
            _ => Ok(()),
        }
    }
}
