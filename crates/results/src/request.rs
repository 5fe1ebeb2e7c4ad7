//! What a user adds to each HTTP request: its method, its headers and the file of its body.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The parts of a request that only a user gives. The default is a plain GET, or a POST of filler.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RequestSpec {
    /// The method, in capitals.
    pub method: Option<String>,
    pub headers: Vec<RequestHeader>,
    /// The file whose contents are the body. They are not stored.
    pub body_file: Option<PathBuf>,
}

impl RequestSpec {
    /// Whether the user gave nothing.
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

/// One header of a request. Any value may be a secret, so none is stored, printed or compared.
#[derive(Clone, Serialize, Deserialize)]
pub struct RequestHeader {
    pub name: String,
    /// The length of the value.
    pub value_bytes: usize,
    /// `None` once the header has been stored and read again.
    #[serde(skip)]
    pub value: Option<String>,
}

impl RequestHeader {
    /// What stands in a stored command for the value of a header.
    pub const HIDDEN: &str = "(hidden)";

    /// Replaces its value by as many letters x.
    pub fn blank(&mut self) {
        self.value = Some("x".repeat(self.value_bytes));
    }

    /// The text of a `--header` flag without its value. Text with no plain name may be a secret as a whole.
    pub fn without_value(text: &str) -> String {
        let is_a_name =
            |name: &&str| name.trim().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        match text.split_once(':').map(|(name, _)| name).filter(is_a_name) {
            Some(name) => format!("{name}: {}", Self::HIDDEN),
            None => Self::HIDDEN.into(),
        }
    }
}

impl PartialEq for RequestHeader {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.value_bytes) == (&other.name, other.value_bytes)
    }
}

impl Eq for RequestHeader {}

impl Hash for RequestHeader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, self.value_bytes).hash(state);
    }
}

impl fmt::Debug for RequestHeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, Self::HIDDEN)
    }
}

#[test]
fn a_headers_value_is_neither_stored_nor_printed() {
    let header = RequestHeader { name: "Authorization".into(), value_bytes: 6, value: Some("s3cret".into()) };
    let stored = serde_json::to_string(&header).unwrap();
    assert!(!format!("{stored} {header:?}").contains("s3cret"));
    assert_eq!(serde_json::from_str::<RequestHeader>(&stored).unwrap(), header);
    let hidden = ["Cookie: a=b:c", "Bearer s3cret", "Basic user:s3cret"].map(RequestHeader::without_value);
    assert_eq!(hidden, ["Cookie: (hidden)", "(hidden)", "(hidden)"]);
}
