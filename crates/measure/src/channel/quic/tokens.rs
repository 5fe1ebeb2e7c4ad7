//! Keeps the address tokens that a server has issued. Each is used once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use quinn_proto::TokenStore;

use crate::sockets::lock;

/// Enough for a crowd of connections that start together, and a bound on memory.
const MOST_TOKENS: usize = 1024;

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
        if tokens.len() > MOST_TOKENS {
            tokens.pop_front();
        }
    }

    fn take(&self, _: &str) -> Option<Bytes> {
        self.offer.clone()
    }
}
