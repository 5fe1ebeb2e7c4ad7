//! One TLS or QUIC connection with its HTTP.
