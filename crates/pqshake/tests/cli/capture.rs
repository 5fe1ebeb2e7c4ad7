//! tshark's reading of what `explain` captured.

use crate::outside;
use crate::support::{Folder, Ran, assert_says, number};

#[test]
fn tshark_decrypts_the_capture_and_agrees_on_packets_and_bytes() {
    let Some(tshark) = outside::program("tshark") else { return };
    for (words, client_messages) in [("", "1,20"), ("--handshake retry --mutual --cipher chacha20", "1,1,11,15,20")] {
        let folder = Folder::new();
        let result = &folder.results(&format!("explain --sig ML-DSA-65 --rtt 400ms --pcap c.pcapng {words}"))[0];
        let read = |filter: &str, field: &str| -> Vec<String> {
            let out = Ran::of(&mut folder.command(tshark, &format!("-r c.pcapng -Y '{filter}' -T fields -e {field}")));
            out.exits(0).out.split([',', '\n']).filter(|value| !value.is_empty()).map(String::from).collect()
        };
        let values =
            |filter, field| read(filter, field).iter().map(|value| value.parse().unwrap()).collect::<Vec<f64>>();

        for (side, filter) in [("client", "tcp.dstport == 443"), ("server", "tcp.srcport == 443")] {
            let packets = values(filter, "ip.len");
            assert_eq!(packets.len() as f64, number(&result["packets"], side));
            assert_eq!(packets.iter().sum::<f64>(), number(&result["ip_bytes"], side));

            // OpenSSL sends each of these messages in a record of its own.
            let messages = result["messages"].as_array().unwrap().iter().filter(|message| message["sender"] == side);
            let ours: Vec<_> = messages.map(|message| number(message, "bytes")).collect();
            let records: Vec<_> = values(filter, "tls.record.length").iter().map(|length| length + 5.0).collect();
            assert_eq!(records[..ours.len()], ours);
            assert_eq!(ours.iter().sum::<f64>(), number(&result["bytes"], side));
        }
        assert_eq!(read("tcp.dstport == 443", "tls.handshake.type").join(","), client_messages);
        assert_eq!(read("http", "http.response.code"), ["200"]);
    }
}

#[test]
fn a_capture_never_overwrites_a_file() {
    let folder = Folder::new();
    folder.write("c.pcapng", "mine");
    assert_says(folder.refusal("explain --pcap c.pcapng"), "never overwritten");
    assert_eq!(folder.read("c.pcapng"), "mine");
}
