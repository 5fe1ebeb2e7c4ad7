//! The key log, from which handshakes are decrypted for dissection and packet captures.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// Collects secrets in the `SSLKEYLOGFILE` format. Its clones share one log.
#[derive(Clone, Default)]
pub struct KeyLog(Arc<Mutex<String>>);

impl KeyLog {
    /// Appends a line that is already in that format.
    pub fn push(&self, line: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend([line, "\n"]);
    }

    /// Appends one secret of the connection with this client random.
    pub(crate) fn add(&self, label: &str, client_random: &[u8], secret: &[u8]) {
        self.push(&format!("{label} {} {}", hex::encode(client_random), hex::encode(secret)));
    }

    /// Returns the log's text, and empties it.
    pub fn take(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl fmt::Debug for KeyLog {
    /// Shows none of the secrets.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key log")
    }
}
