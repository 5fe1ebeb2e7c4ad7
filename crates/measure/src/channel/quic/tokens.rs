//! Keeps the address tokens that a server has issued. Each is used once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use quinn_proto::{BloomTokenLog, TokenLog, TokenStore};

use crate::sockets::lock;

/// Enough for a crowd of connections that start together, and a bound on memory.
const MAX_TOKENS: usize = 1024;

/// quinn's default, which it does not tell.
pub(super) const LIFETIME: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// A server's record of the tokens that have been used.
///
/// quinn's log refuses every token that is older than the first one that it sees, and a client here presents its newest
/// first. So the log begins with an entry from before the server could issue any.
pub(super) fn used_tokens() -> Arc<dyn TokenLog> {
    let log = BloomTokenLog::default();
    let earlier = SystemTime::now() - Duration::from_secs(60);
    log.check_and_insert(0, earlier, LIFETIME).ok();
    Arc::new(log)
}

#[derive(Default)]
pub(crate) struct Tokens(Mutex<VecDeque<Bytes>>);

impl Tokens {
    pub(super) fn count(&self) -> usize {
        lock(&self.0).len()
    }
}

/// The part of one connection: the token that it presents, and where those that it earns go.
pub(super) struct Purse {
    offer: Option<Bytes>,
    stock: Option<Arc<Tokens>>,
}

impl Purse {
    pub fn new(stock: Option<Arc<Tokens>>, spends: bool) -> Self {
        Self { offer: stock.as_ref().filter(|_| spends).and_then(|stock| lock(&stock.0).pop_back()), stock }
    }

    pub fn has_token(&self) -> bool {
        self.offer.is_some()
    }
}

impl TokenStore for Purse {
    fn insert(&self, _: &str, token: Bytes) {
        let Some(mut tokens) = self.stock.as_ref().map(|stock| lock(&stock.0)) else { return };
        tokens.push_back(token);
        if tokens.len() > MAX_TOKENS {
            tokens.pop_front();
        }
    }

    fn take(&self, _: &str) -> Option<Bytes> {
        self.offer.clone()
    }
}

#[cfg(test)]
#[test]
fn a_server_takes_each_token_once_whatever_their_order() {
    let (log, start) = (used_tokens(), SystemTime::now());
    let takes = |(nonce, seconds)| log.check_and_insert(nonce, start + Duration::from_secs(seconds), LIFETIME).is_ok();
    assert_eq!([(1, 5), (2, 0), (2, 0)].map(takes), [true, true, false]);
}
