//! Formats numbers, with their units, for people to read.

/// Formats a whole number with commas between its thousands, as in `15,546`.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Formats a number with three significant digits below 100, and as a whole number from there.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size < 0.9995 => format!("{value:.3}"),
        size if size < 9.995 => format!("{value:.2}"),
        size if size < 99.95 => format!("{value:.1}"),
        size => format!("{}{}", if value < 0.0 { "-" } else { "" }, count(size.round() as u64)),
    }
}

/// Formats a change with its sign, as in `+12%` or `-0.4%`. What rounds to nothing is `+0.0%`.
pub fn signed_percent(percent: f64) -> String {
    let percent = if percent.abs() < 0.05 { 0.0 } else { percent };
    format!("{percent:+.*}%", usize::from(percent.abs() < 9.95))
}

/// Formats a size in the largest unit that divides it, so that it reads as it was typed.
pub fn size(bytes: u64) -> String {
    let units = [(1 << 20, "MiB"), (1_000_000, "MB"), (1 << 10, "KiB"), (1_000, "kB")];
    match units.into_iter().find(|(unit, _)| bytes > 0 && bytes.is_multiple_of(*unit)) {
        Some((unit, name)) => format!("{} {name}", count(bytes / unit)),
        None => format!("{} B", count(bytes)),
    }
}

/// Formats a bandwidth in the largest unit that it reaches, as in `1.6 Mbit/s`.
pub fn bit_rate(bit_per_s: u64) -> String {
    let units = [(1e9, "Gbit/s"), (1e6, "Mbit/s"), (1e3, "kbit/s")];
    let rate = bit_per_s as f64;
    let (unit, name) = units.into_iter().find(|(unit, _)| rate >= *unit).unwrap_or((1.0, "bit/s"));
    format!("{} {name}", rate / unit)
}

/// Formats a number with its noun, as in `1 segment` or `2 segments`.
pub fn plural(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A number as a hash key. 0.0 and -0.0 are equal, so they give the same key.
pub(crate) fn float_key(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

#[test]
fn a_change_keeps_its_sign_only_if_a_digit_shows_it() {
    assert_eq!([-0.04, -0.06, 9.94, 9.96].map(signed_percent), ["+0.0%", "-0.1%", "+9.9%", "+10%"]);
}
