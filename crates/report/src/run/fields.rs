//! The columns of a run's CSV. They are the same whatever was measured, and new ones go last.

/// Each entry is a path in the JSON, then the fields under it that become columns.
const FIELDS: &[(&str, &str)] = &[
    ("", "step kex sig stack client_stack server_stack transport handshake mutual offer cipher"),
    ("chain", "origin tiers intermediates scts"),
    ("client_chain", "tiers"),
    ("network", "name emulated rtt_ms jitter_ms loss_percent loss_down_percent loss_up_percent loss_burst_packets"),
    ("network", "down_bit_per_s up_bit_per_s queue_packets mtu_bytes initcwnd_segments cc"),
    ("", "requests response_bytes upload_bytes status reason samples failures timeouts rounds"),
    ("handshake_ms", DISTRIBUTION),
    ("server_handshake_ms", DISTRIBUTION),
    ("first_byte_ms", DISTRIBUTION),
    ("last_byte_ms", DISTRIBUTION),
    ("", "is_baseline"),
    ("vs_baseline", "kex sig ratio ci.low ci.high difference_ms difference_ci_ms.low difference_ci_ms.high"),
    ("vs_baseline", "first_byte_ratio first_byte_ci.low first_byte_ci.high first_byte_difference_ms"),
    ("vs_baseline.cpu_ratio", SIDES),
    ("vs_baseline.cpu_difference_us", SIDES),
    ("vs_baseline.bytes_difference", SIDES),
    ("", "handshakes_per_s transfer_bytes_per_s"),
    ("cpu_us", SIDES),
    ("connection_cpu_us", SIDES),
    ("bytes", SIDES),
    ("connection_bytes", SIDES),
    ("", "ticket_bytes retried round_trips"),
    ("predicted", "round_trips flight_bytes margin_bytes excess_bytes saving_initcwnd_segments"),
    ("packets", SIDES),
    ("ip_bytes", SIDES),
    ("", "retransmitted_percent lost_packets_percent link_late_ms assumptions warnings"),
];
const DISTRIBUTION: &str = "median ci.low ci.high mean p25 p75 p95 p95_ci.low p95_ci.high p99 min max stddev outliers";
const SIDES: &str = "client server";

pub(super) fn csv_columns() -> Vec<String> {
    let paths = |&(parent, fields): &(&'static str, &'static str)| {
        fields.split(' ').map(move |field| format!("{parent}.{field}").trim_start_matches('.').into())
    };
    FIELDS.iter().flat_map(paths).collect()
}
