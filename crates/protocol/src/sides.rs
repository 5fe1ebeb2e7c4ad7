//! The two ends of a connection.

use std::ops::{Index, IndexMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// The client or the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Side {
    Client,
    Server,
}

impl Side {
    /// The client, then the server.
    pub const BOTH: [Self; 2] = [Self::Client, Self::Server];

    /// The side's name in results.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The other side.
    pub fn peer(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

/// One value for each side. Bytes and packets count under the side that sent them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Sides<T> {
    pub client: T,
    pub server: T,
}

impl<T> Sides<T> {
    /// Makes the value of each side, the client's first.
    pub fn each(mut value: impl FnMut(Side) -> T) -> Self {
        Self { client: value(Side::Client), server: value(Side::Server) }
    }

    /// Makes the value of each side, or gives `None` unless both have one.
    pub fn try_each(mut value: impl FnMut(Side) -> Option<T>) -> Option<Self> {
        Some(Self { client: value(Side::Client)?, server: value(Side::Server)? })
    }
}

impl<T: std::ops::Add<Output = T>> Sides<T> {
    /// The sum of both sides' values.
    pub fn total(self) -> T {
        self.client + self.server
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Client => &self.client,
            Side::Server => &self.server,
        }
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Client => &mut self.client,
            Side::Server => &mut self.server,
        }
    }
}
