//! The CSV columns that have been released, in their order. A program may find them by their place, so they come first.

/// A list of columns. Each entry is a path in the JSON, then the fields under it that are columns.
pub(crate) type Fields = &'static [(&'static str, &'static str)];

/// The columns of `run`.
pub(super) const HANDSHAKES: Fields = &[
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
    ("", "standing impl implementations.algorithm implementations.implementation implementations.borrowed"),
    ("", "server insecure http validation"),
    ("quic", QUIC),
    ("vs_baseline", "last_byte_ratio last_byte_ci.low last_byte_ci.high"),
    ("predicted", "amplification_limit_bytes"),
    ("window", "seconds extrapolated"),
    ("window.connections", "median ci.low ci.high p25 p75 min max"),
];

/// The columns of `load`.
pub(super) const LOAD: Fields = &[
    ("", "kex sig standing server server_software server_stack impl transport handshake resumed_percent"),
    ("", "mutual offer cipher insecure requests response_bytes"),
    ("chain", "origin tiers intermediates scts"),
    (
        "network",
        "name emulated rtt_ms jitter_ms loss_percent down_bit_per_s up_bit_per_s mtu_bytes initcwnd_segments cc",
    ),
    ("", "status reason connections offered_per_s handshakes resumed_handshakes failures timeouts rounds"),
    ("", "handshakes_per_s handshakes_per_s_ci.low handshakes_per_s_ci.high at_70_percent_per_s"),
    ("handshake_ms", DISTRIBUTION),
    ("last_byte_ms", DISTRIBUTION),
    ("unloaded_ms", DISTRIBUTION),
    ("at_70_percent_ms", DISTRIBUTION),
    ("cpu_us", SIDES),
    ("busy_percent", SIDES),
    ("cores", SIDES),
    ("bytes", SIDES),
    ("", "server_memory_bytes size_for_per_s cores_needed is_baseline"),
    ("vs_baseline", "kex sig ratio ci.low ci.high server_cpu_ratio server_cpu_ci.low server_cpu_ci.high extra_cores"),
    ("", "objective.percentile objective.ms objective_per_s assumptions warnings"),
    ("", "http validation"),
    ("quic", QUIC),
];

/// The columns of `primitives`.
pub(super) const PRIMITIVES: Fields = &[
    ("", PRIMITIVE),
    ("time_us", DISTRIBUTION),
    ("without_outliers_us", "mean stddev"),
    ("", "operations_per_s exchanges_per_s cycles cycle_counter speedup.ratio speedup.ci.low speedup.ci.high"),
    ("sizes", "public_key_bytes private_key_bytes ciphertext_bytes secret_bytes signature_bytes"),
];

/// The columns of `memory`.
pub(super) const MEMORY: Fields = &[
    ("", "kex sig standing impl stack client_stack server_stack handshake mutual offer cipher"),
    ("chain", "origin tiers intermediates scts"),
    ("client_chain", "tiers"),
    ("", "status reason samples"),
    ("client", FOOTPRINT),
    ("server", FOOTPRINT),
    ("bytes", SIDES),
    ("", "implementations.algorithm implementations.implementation implementations.borrowed assumptions warnings"),
];

/// The columns of `timing`.
pub(super) const LEAKS: Fields =
    &[("", PRIMITIVE), ("", "contrast verdict t fixed_median_us random_median_us resolution_ns varies_by_design")];

/// The columns of `compare`.
pub(super) const CHANGES: Fields = &[
    ("", "kex sig stack handshake mutual offer cipher requests response_bytes server algorithm operation impl"),
    ("network", "name rtt_ms loss_percent"),
    ("", "status_before status_after regression"),
    ("changes", "figure before after ratio is_over_limit ci"),
    ("", "transport http validation"),
];

/// The columns of `advise`.
pub(super) const ADVICE: Fields = &[("", "kex sig name verdict rank cost reasons remedies break_even.sentence")];

const PRIMITIVE: &str =
    "algorithm standing revision stack impl implementation optimized borrowed operation status reason samples warnings";
const DISTRIBUTION: &str = "median ci.low ci.high mean p25 p75 p95 p95_ci.low p95_ci.high p99 min max stddev outliers";
const FOOTPRINT: &str = "stack_bytes heap_peak_bytes heap_total_bytes heap_idle_bytes allocations frees";
const QUIC: &str = "datagram_bytes initial_window_bytes cc initial_rtt_ms";
const SIDES: &str = "client server";
