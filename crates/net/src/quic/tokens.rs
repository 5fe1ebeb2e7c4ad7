//! Keeps the address validation tokens (RFC 9000, section 8.1.3) that a server has issued. Each is used once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use quinn_proto::{BloomTokenLog, TokenLog, TokenStore};

use crate::lock;

/// Enough for many connections that start together, and a bound on memory.
const MAX_TOKENS: usize = 1024;

/// How long a token is valid. It is quinn's default, which quinn does not expose.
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

/// The tokens that a client has received and not yet used.
#[derive(Default)]
pub(super) struct TokenCache(Mutex<VecDeque<Bytes>>);

impl TokenCache {
    pub(super) fn count(&self) -> usize {
        lock(&self.0).len()
    }
}

/// The token store of one connection: the token that it presents, and the cache for those that it receives.
pub(super) struct ConnectionTokens {
    offer: Option<Bytes>,
    cache: Option<Arc<TokenCache>>,
}

impl ConnectionTokens {
    /// Takes the newest token from the cache if the connection `presents_one`.
    pub fn new(cache: Option<Arc<TokenCache>>, presents_one: bool) -> Self {
        Self { offer: cache.as_ref().filter(|_| presents_one).and_then(|cache| lock(&cache.0).pop_back()), cache }
    }

    pub fn has_token(&self) -> bool {
        self.offer.is_some()
    }
}

impl TokenStore for ConnectionTokens {
    fn insert(&self, _: &str, token: Bytes) {
        let Some(mut tokens) = self.cache.as_ref().map(|cache| lock(&cache.0)) else { return };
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
