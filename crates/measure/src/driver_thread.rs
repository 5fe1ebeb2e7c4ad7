//! Starts a thread that runs a driver. A driver cannot move between threads, so the thread has to make its own.

use std::io;
use std::sync::mpsc::channel;

use pqshake_net::Driver;

/// Calls `set_up` on a new thread, and then `run` with the driver that it made. Waits only for `set_up`, and returns
/// its error or its other result.
pub(crate) fn spawn<T: Send + 'static>(
    name: &str,
    set_up: impl FnOnce() -> io::Result<(Driver, T)> + Send + 'static,
    run: impl FnOnce(Driver) + Send + 'static,
) -> io::Result<T> {
    let (started, startup) = channel();
    std::thread::Builder::new().name(name.into()).spawn(move || match set_up() {
        Ok((driver, result)) => {
            let _ = started.send(Ok(result));
            run(driver);
        }
        Err(error) => drop(started.send(Err(error))),
    })?;
    startup.recv().map_err(io::Error::other)?
}
