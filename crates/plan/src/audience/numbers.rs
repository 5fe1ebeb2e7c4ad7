//! Reads numbers as spreadsheets write them, with a point or a comma as the decimal mark and the other between thousands.

const MARKS: [char; 2] = ['.', ','];
/// These stand only between thousands.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '_'];

/// Splits an entry into its number and the unit that follows.
pub(super) fn split_unit(entry: &str) -> (&str, &str) {
    let number = entry.trim_end_matches(|letter: char| !letter.is_ascii_digit());
    (number, entry[number.len()..].trim())
}

/// Whether an entry begins as a number does.
pub(super) fn is_numeric(entry: &str) -> bool {
    entry.trim_start_matches(['-', '+', '.', ',']).starts_with(|letter: char| letter.is_ascii_digit())
}

/// Whether the mark stands between groups of three digits, as it would between thousands.
fn groups_thousands(whole_part: &str, mark: char) -> bool {
    let mut groups = whole_part.split(mark);
    let leads = groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    leads && groups.all(|group| group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit()))
}

fn other(mark: char) -> char {
    MARKS[usize::from(mark == MARKS[0])]
}

/// The decimal mark that a number shows its file to have. `12,500` shows none, and neither does `12`.
pub(super) fn decimal_mark(number: &str) -> Option<char> {
    let last = number.chars().rfind(|letter| MARKS.contains(letter))?;
    if number.contains(other(last)) || !groups_thousands(number, last) {
        return Some(last);
    }
    (number.matches(last).count() > 1).then(|| other(last))
}

/// The value of a number that is written with this decimal mark.
pub(super) fn parse(number: &str, mark: char) -> Option<f64> {
    let (whole_part, fraction) = number.split_once(mark).unwrap_or((number, ""));
    if fraction.contains(MARKS) || whole_part.contains(other(mark)) && !groups_thousands(whole_part, other(mark)) {
        return None;
    }
    let digits = number.chars().filter(|&letter| letter != other(mark) && !SPACERS.contains(&letter));
    let plain: String = digits.map(|letter| if letter == mark { '.' } else { letter }).collect();
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_that_can_be_read_in_one_way_shows_the_decimal_mark() {
        let marks = ["12", "12,500", "12,5", "0,500", "1234.500", "1.234,5", "1,234,567"].map(decimal_mark);
        assert_eq!(marks, [None, None, Some(','), Some(','), Some('.'), Some(','), Some('.')]);
    }

    #[test]
    fn the_other_mark_may_stand_only_between_thousands() {
        let values = ["1.234,5", "1 234", "1,5E2", "12.5", "1,2,3", "inf"].map(|number| parse(number, ','));
        assert_eq!(values, [Some(1234.5), Some(1234.0), Some(150.0), None, None, None]);
    }
}
