//! Tests of the `pqshake` command, as its users run it. One binary, so that it is linked once.
//!
//! None of them limits a time from above: they must hold on a busy machine.

mod advise;
mod browser;
mod capture;
mod chains;
mod cluster;
mod compare;
mod corpus;
mod faults;
mod flaky;
mod go;
mod handshakes;
mod http;
mod input;
mod interop;
mod labels;
mod like;
mod load;
mod machine;
mod memory;
mod networks;
mod openssl_lab;
mod output;
mod outside;
mod peer;
mod primitives;
mod probe;
mod providers;
mod quic;
mod quic_peers;
mod released;
mod reports;
mod reuse;
mod schemes;
mod serve;
mod servers;
mod shards;
mod slurm;
mod snapshots;
mod stacks;
mod started;
mod storage;
mod studies;
mod support;
mod targets;
