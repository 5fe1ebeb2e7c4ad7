//! Safe wrappers for the system calls that `nix` and `socket2` lack.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use socket2::{Domain, Socket, Type};

const RING_BYTES: usize = 16 << 20;
const BLOCK_BYTES: usize = 1 << 16;
/// Room in a frame for the kernel's headers.
const FRAME_HEADROOM: usize = 128;

/// Sends and receives the IPv4 packets of one device. It receives into a mapped ring, because a user
/// may not grow a socket's buffer to the size of a burst, and because the ring has arrival times.
pub(super) struct Port {
    socket: Socket,
    peer: libc::sockaddr_ll,
    ring: *mut u8,
    frame_bytes: usize,
    next: usize,
}

// SAFETY: the ring is reached only through `&mut self`, and by the kernel.
unsafe impl Send for Port {}

impl Port {
    pub fn open(device: u32, mtu: u32, peer_mac: [u8; 6]) -> io::Result<Self> {
        let socket = Socket::new(Domain::PACKET, Type::DGRAM, None)?;
        let frame_bytes = (mtu as usize + FRAME_HEADROOM).next_power_of_two();
        let layout = libc::tpacket_req {
            tp_block_size: BLOCK_BYTES as u32,
            tp_block_nr: (RING_BYTES / BLOCK_BYTES) as u32,
            tp_frame_size: frame_bytes as u32,
            tp_frame_nr: (RING_BYTES / frame_bytes) as u32,
        };
        set_packet_option(&socket, libc::PACKET_VERSION, &(libc::tpacket_versions::TPACKET_V2 as libc::c_int))?;
        set_packet_option(&socket, libc::PACKET_RX_RING, &layout)?;

        let mut peer = libc::sockaddr_ll {
            sll_family: libc::AF_PACKET as u16,
            sll_protocol: (libc::ETH_P_IP as u16).to_be(),
            sll_ifindex: device as i32,
            sll_hatype: 0,
            sll_pkttype: 0,
            sll_halen: 6,
            sll_addr: [0; 8],
        };
        peer.sll_addr[..6].copy_from_slice(&peer_mac);
        // SAFETY: the address is as long as stated.
        check(unsafe { libc::bind(socket.as_raw_fd(), (&raw const peer).cast(), size_of_val(&peer) as u32) })?;
        // SAFETY: asks for a new mapping, of the ring's size.
        let ring = unsafe {
            libc::mmap(
                null_mut(),
                RING_BYTES,
                libc::PROT_READ | libc::PROT_WRITE,
                libc::MAP_SHARED,
                socket.as_raw_fd(),
                0,
            )
        };
        if ring == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { socket, peer, ring: ring.cast(), frame_bytes, next: 0 })
    }

    /// The next packet, and when the kernel saw it.
    pub fn receive(&mut self) -> Option<(Vec<u8>, SystemTime)> {
        // SAFETY: `next` stays within the ring. Each frame starts with a header, and the frame is ours
        // from when its status says so until we give it back. The packet lies within its frame.
        unsafe {
            let frame = self.ring.add(self.next);
            let status = AtomicU32::from_ptr(frame.cast());
            if status.load(Ordering::Acquire) & libc::TP_STATUS_USER == 0 {
                return None;
            }
            let header = frame.cast::<libc::tpacket2_hdr>().read();
            let packet =
                std::slice::from_raw_parts(frame.add(header.tp_net.into()), header.tp_snaplen as usize).to_vec();
            status.store(libc::TP_STATUS_KERNEL, Ordering::Release);
            self.next = (self.next + self.frame_bytes) % RING_BYTES;
            Some((packet, UNIX_EPOCH + Duration::new(header.tp_sec.into(), header.tp_nsec)))
        }
    }

    pub fn send(&self, packet: &[u8]) -> io::Result<()> {
        let (address, length) = ((&raw const self.peer).cast(), size_of_val(&self.peer) as u32);
        // SAFETY: the packet and the address are as long as stated.
        check(
            unsafe { libc::sendto(self.socket.as_raw_fd(), packet.as_ptr().cast(), packet.len(), 0, address, length) }
                as libc::c_int,
        )
    }

    /// Packets that found the ring full since the last call.
    pub fn drops(&self) -> u64 {
        let mut counts = libc::tpacket_stats { tp_packets: 0, tp_drops: 0 };
        let mut length = size_of_val(&counts) as u32;
        // SAFETY: the kernel writes at most `length` bytes.
        unsafe {
            libc::getsockopt(
                self.socket.as_raw_fd(),
                libc::SOL_PACKET,
                libc::PACKET_STATISTICS,
                (&raw mut counts).cast(),
                &mut length,
            )
        };
        counts.tp_drops.into()
    }
}

impl AsFd for Port {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `open`, and nothing borrows from it.
        unsafe { libc::munmap(self.ring.cast(), RING_BYTES) };
    }
}

/// Makes a device emit finished packets: checksummed, and each within the MTU.
pub(super) fn disable_offloads(device: &str) -> io::Result<()> {
    const SET_TX_CHECKSUM: u32 = 0x17;
    const SET_TSO: u32 = 0x1f;
    const SET_GSO: u32 = 0x24;

    let socket = Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    for command in [SET_TSO, SET_GSO, SET_TX_CHECKSUM] {
        let mut value = [command, 0];
        let mut request = libc::ifreq {
            ifr_name: [0; libc::IFNAMSIZ],
            ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_data: value.as_mut_ptr().cast() },
        };
        for (slot, byte) in request.ifr_name.iter_mut().zip(device.bytes().take(libc::IFNAMSIZ - 1)) {
            *slot = byte as libc::c_char;
        }
        // SAFETY: the request points to an `ethtool_value`, which is two 32-bit words.
        check(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCETHTOOL as _, &mut request) })?;
    }
    Ok(())
}

/// Asks that the calling thread be woken on time: no timer slack, and the shortest time slice, with
/// which Linux 6.12 and later let it interrupt a thread that is computing. Neither needs a privilege,
/// and if either is refused, the link's lateness shows it.
pub(super) fn ask_for_prompt_wakeups() {
    let _ = nix::sys::prctl::set_timerslack(1);
    let attributes = libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: libc::SCHED_OTHER as u32,
        sched_flags: 0,
        sched_nice: 0,
        sched_priority: 0,
        sched_runtime: 100_000,
        sched_deadline: 0,
        sched_period: 0,
    };
    // SAFETY: the attributes are as long as they state.
    unsafe { libc::syscall(libc::SYS_sched_setattr, 0, &attributes, 0) };
}

fn set_packet_option<T>(socket: &Socket, name: libc::c_int, value: &T) -> io::Result<()> {
    // SAFETY: the value is as long as stated.
    check(unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            libc::SOL_PACKET,
            name,
            std::ptr::from_ref(value).cast(),
            size_of::<T>() as u32,
        )
    })
}

fn check(status: libc::c_int) -> io::Result<()> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
