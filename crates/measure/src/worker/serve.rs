//! The worker's main loop.

use std::io::{self, BufRead};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use nix::sys::signal::{Signal, raise};
use pqshake_catalogue::Catalogue;
use pqshake_results::Measurement;

use super::bench::Bench;
use super::overlap::Overlap;
use super::protocol::{Hello, Order, Reply, send};
use crate::primitives::Rigs;
use crate::{environment, load, providers};

/// Obeys the orders on standard input until it ends. The process must have only one thread so far.
pub fn serve() -> io::Result<std::convert::Infallible> {
    let mut first = String::new();
    io::stdin().read_line(&mut first)?;
    let hello: Hello = serde_json::from_str(&first)?;
    environment::allow_most_descriptors();

    let mut algorithms = hello.algorithms.clone();
    Catalogue::builtin().algorithms().for_each(|algorithm| algorithms.add(algorithm));
    let algorithms = Arc::new(algorithms);
    let mut reply = |reply: Reply| send(&mut io::stdout(), &reply);
    if let Measurement::Load(spec) = &hello.aim {
        let receive = || {
            providers::load(&hello.providers).map_err(io::Error::other)?;
            match listen(|| Ok(()))?.recv().map_err(io::Error::other)?? {
                Order::Load(assignment) => Ok(assignment),
                _ => unreachable!("a load test has no other order"),
            }
        };
        load::conduct(&hello, spec, &algorithms, receive, &mut reply)?;
        reply(Reply::Loaded)?;
        loop {
            std::thread::park();
        }
    }
    let mut bench = Bench::start(hello.link(), hello.seed, algorithms.clone())?;
    // Only now, since a provider may start threads.
    providers::load(&hello.providers).map_err(io::Error::other)?;
    let mut rigs = Rigs::new(hello.seed);
    let mut overlap = Overlap::new(hello.overlap, hello.seed);
    let waker = bench.sockets.waker();
    let orders = listen(move || waker.wake())?;
    loop {
        for order in orders.try_iter() {
            match order? {
                Order::Load(_) => unreachable!("this is no load test"),
                Order::Prepare(job) => reply(Reply::Prepared(bench.prepare(*job)))?,
                Order::Sample(batch) if hello.max_mtu.is_some() => overlap.add(batch),
                Order::Sample(batch) => {
                    reply(Reply::Done(bench.one_by_one(batch)?))?;
                    reply(Reply::Launched)?;
                }
                Order::Explain { cell, capture } => reply(Reply::Explained(bench.explain(cell, capture)))?,
                Order::Weigh { cell } => reply(Reply::Weighed(bench.weigh(cell)))?,
                Order::Rig(primitive) => reply(Reply::Rigged(rigs.prepare(&primitive, &algorithms)))?,
                Order::Call { primitive, most, slice } => reply(Reply::Called(rigs.call(&primitive, most, slice)))?,
            }
        }
        overlap.turn(&mut bench, &mut reply)?;
    }
}

fn listen(wake: impl Fn() -> io::Result<()> + Send + 'static) -> io::Result<Receiver<io::Result<Order>>> {
    let (sender, orders) = channel();
    std::thread::Builder::new().name("orders".into()).spawn(move || {
        for line in io::stdin().lock().lines() {
            let order = line.and_then(|line| Ok(serde_json::from_str(&line)?));
            if sender.send(order).is_err() || wake().is_err() {
                break;
            }
        }
        // The binary is gone. `exit` would tear a stack down under the threads that are using it.
        let _ = raise(Signal::SIGKILL);
    })?;
    Ok(orders)
}
