//! Tells from the header of an audience's file what each column holds, and in which unit.

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quantity {
    Rtt,
    Loss,
    /// The bandwidth in both directions.
    Bandwidth,
    Down,
    Up,
    Weight,
}

/// The spellings of each unit, with its factor to ms, percent or bit/s.
type Units = &'static [(&'static [&'static str], f64)];

const TIME: Units = &[
    (&["ms", "msec", "millis", "milliseconds"], 1.0),
    (&["s", "sec", "secs", "seconds"], 1e3),
    (&["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-3),
    (&["ns", "nanoseconds"], 1e-6),
];
const LOSS: Units = &[(&["%", "percent", "percentage", "pct"], 1.0), (&["fraction", "ratio"], 100.0)];
const RATE: Units = &[
    (&["mbit", "mbit/s", "mbits", "mbps"], 1e6),
    (&["kbit", "kbit/s", "kbits", "kbps"], 1e3),
    (&["gbit", "gbit/s", "gbits", "gbps"], 1e9),
    (&["bit", "bit/s", "bits", "bps"], 1.0),
];
const WEIGHT: Units = &[(&["%", "percent", "percentage", "pct"], 1.0)];

/// The words by which a title names each quantity. The first quantity that it names counts.
const NAMES: [(Quantity, &[&str]); 6] = [
    (Quantity::Rtt, &["rtt", "srtt", "roundtrip", "round", "latency", "ping"]),
    (Quantity::Loss, &["loss", "packetloss"]),
    (Quantity::Down, &["down", "downlink", "download", "downstream"]),
    (Quantity::Up, &["up", "uplink", "upload", "upstream"]),
    (Quantity::Bandwidth, &["bandwidth", "throughput", "bw"]),
    (
        Quantity::Weight,
        &["weight", "weights", "share", "count", "visitors", "visits", "sessions", "users", "connections", "requests"],
    ),
];

/// Words that say nothing more about a column than its name does.
const FILLERS: [&str; 9] = ["trip", "time", "times", "packet", "rate", "in", "per", "s", "of"];

impl Quantity {
    /// Its name in a message.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rtt => "round-trip time",
            Self::Loss => "loss",
            Self::Bandwidth | Self::Down | Self::Up => "bandwidth",
            Self::Weight => "weight",
        }
    }

    /// The factor of one of its units to ms, percent or bit/s. `MBps` is none, since it may mean bytes.
    pub fn factor(self, unit: &str) -> Option<f64> {
        let units = match self {
            Self::Rtt => TIME,
            Self::Loss => LOSS,
            Self::Bandwidth | Self::Down | Self::Up => RATE,
            Self::Weight => WEIGHT,
        };
        let is_spelled = |spellings: &[&str]| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(unit));
        units.iter().find(|(spellings, _)| is_spelled(spellings) && !unit.ends_with("Bps")).map(|(_, factor)| *factor)
    }
}

/// A column that is read.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub index: usize,
    pub title: String,
    pub quantity: Quantity,
    /// The factor of the unit in its title.
    pub factor: Option<f64>,
    /// Whether its title has no words but its name and its unit, as `p95 RTT` has.
    is_plain: bool,
}

impl Column {
    /// The column with this title, if that names a quantity.
    pub fn titled(index: usize, title: &str) -> Option<Self> {
        let words = words(title);
        let is_in = |list: &[&str], word: &str| list.iter().any(|entry| entry.eq_ignore_ascii_case(word));
        let is_named = |names: &&(Quantity, &[&str])| words.iter().any(|word| is_in(names.1, word));
        let is_a_share = !words.is_empty() && words.iter().all(|word| Quantity::Weight.factor(word).is_some());
        let &(quantity, names) = NAMES.iter().find(is_named).or(NAMES.last().filter(|_| is_a_share))?;
        let is_expected =
            |word: &String| is_in(names, word) || is_in(&FILLERS, word) || quantity.factor(word).is_some();
        let factor = words.iter().find_map(|word| quantity.factor(word));
        Some(Self { index, title: title.into(), quantity, factor, is_plain: words.iter().all(is_expected) })
    }
}

/// The words of a title such as `RTT (ms)`, `loss%` or `rttMs`.
fn words(title: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), [' '; 2]);
    for letter in title.chars() {
        let begins_a_word = letter == '%' || letter.is_uppercase() && previous.iter().all(|c| c.is_lowercase());
        spaced.extend(begins_a_word.then_some(' ').into_iter().chain([letter]));
        previous = [previous[1], letter];
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric() && letter != '%');
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The one column of each quantity among these. Of several, the one with a plain title counts.
pub(super) fn one_of_each(columns: &[Column]) -> Result<Vec<Column>, String> {
    let mut chosen = Vec::new();
    for (quantity, _) in NAMES {
        let mut rivals: Vec<_> = columns.iter().filter(|column| column.quantity == quantity).collect();
        if rivals.iter().any(|column| column.is_plain) {
            rivals.retain(|column| column.is_plain);
        }
        if let [first, second, ..] = rivals[..] {
            let (name, first, second) = (quantity.name(), &first.title, &second.title);
            return Err(format!("both {first:?} and {second:?} could be the {name}; remove or rename one of them"));
        }
        chosen.extend(rivals.into_iter().cloned());
    }
    Ok(chosen)
}
