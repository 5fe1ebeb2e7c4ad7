//! Reads an audience from a CSV file, as monitoring systems and spreadsheets export one.

use csv::{ReaderBuilder, StringRecord, Trim};
use pqshake_results::quantities::MAX_RTT;
use pqshake_results::units::count;
use pqshake_results::{Audience, AudiencePath};

use super::columns::{Column, Quantity, one_of_each};
use super::numbers::{self, is_numeric, split_unit};

const MAX_LINES: usize = 5_000_000;
/// The header must be among so many lines that are not empty.
const MAX_HEADER_LINE: usize = 50;
/// Of those that split the header into equally many columns, the last counts.
const SEPARATORS: [u8; 4] = *b"|\t;,";
/// Stands for the separator of a file with one column, whose commas are part of its numbers.
const NO_SEPARATOR: u8 = 0x1f;

/// The words with which a spreadsheet begins a row that sums up the others.
const TOTALS: [&str; 6] = ["total", "totals", "subtotal", "grand total", "sum", "average"];

const NO_HEADER: &str = "no header names a column of round-trip times with numbers below it; begin the file with a \
                         line such as rtt_ms,loss_percent,bandwidth_mbps,weight, of which only the first is needed";

/// The rows below a header.
struct Table<'a> {
    rows: &'a str,
    /// The number of lines above the rows.
    lines_above: usize,
    separator: u8,
    width: usize,
    columns: Vec<Column>,
}

/// Reads the text of the file `source`. An error names the line and the cause.
pub fn read_audience(source: String, text: &str) -> Result<Audience, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if text.lines().nth(MAX_LINES + MAX_HEADER_LINE).is_some() {
        let limit = count(MAX_LINES as u64);
        return Err(format!("it has more than the limit of {limit} rows; export a sample, or add a weight column"));
    }
    let table = Table::find(&text)?;
    let mut mark = None;
    table.each_row(|row| {
        mark = table.columns.iter().find_map(|column| numbers::decimal_mark(split_unit(row.get(column.index)?).0));
        Ok(mark.is_none())
    })?;
    let mut paths = Vec::new();
    table.each_row(|row| table.path(row, mark).map(|path| paths.push(path)).map(|()| true))?;
    let has_no_unit = table.columns[0].factor.is_none() && !table.rows.contains('s');
    if has_no_unit && paths.iter().all(|path| path.rtt_ms < 1.0) {
        let why = "its round-trip times are all below 1, so they could be seconds";
        return Err(format!("line {}: {why}; give their unit in the header, as in rtt_s or rtt_ms", table.lines_above));
    }
    Audience::new(source, paths).ok_or_else(|| "every weight is 0; give some row a weight".into())
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All).from_reader(text.as_bytes())
}

fn fields(line: &str, separator: u8) -> StringRecord {
    reader(line, separator).into_records().next().and_then(Result::ok).unwrap_or_default()
}

/// A spreadsheet's error, such as `#N/A`, is no comment.
fn is_a_comment(line: &str) -> bool {
    line.strip_prefix('#').is_some_and(|rest| !rest.starts_with(char::is_uppercase))
}

/// Whether an entry of the row below the header is a unit of time, as in `ms` or `[ms]`.
fn is_a_unit(entry: &str) -> bool {
    Quantity::Rtt.factor(entry.trim_matches(['(', ')', '[', ']'])).is_some()
}

fn is_blank(line: &str) -> bool {
    is_a_comment(line) || !line.contains(char::is_alphanumeric)
}

impl<'a> Table<'a> {
    /// The header is the first line that names a round-trip time and has numbers below it. Lines above it are a title.
    fn find(text: &'a str) -> Result<Self, String> {
        let mut offset = 0;
        let with_ends = text.split_inclusive('\n').zip(1..).map(|(line, number)| {
            offset += line.len();
            (line, number, offset)
        });
        let lines: Vec<_> = with_ends.filter(|(line, ..)| !is_blank(line)).take(MAX_HEADER_LINE + 1).collect();
        // If no such line has numbers right below it, the first of them counts, and an error names the row that has none.
        let mut first = None;
        for (index, &(line, lines_above, end)) in lines.iter().enumerate().take(lines.len().saturating_sub(1)) {
            let widest = SEPARATORS.into_iter().max_by_key(|&separator| fields(line, separator).len());
            let separator = widest.filter(|&separator| fields(line, separator).len() > 1).unwrap_or(NO_SEPARATOR);
            let (mut titles, below) = (fields(line, separator), fields(lines[index + 1].0, separator));
            let (mut last, mut has_numbers) = ((lines_above, end), below.iter().any(is_numeric));
            if !has_numbers && below.iter().any(is_a_unit) {
                let unit = |index| below.get(index).unwrap_or_default();
                titles = titles.iter().enumerate().map(|(index, title)| format!("{title} {}", unit(index))).collect();
                (last, has_numbers) = ((lines[index + 1].1, lines[index + 1].2), true);
            }
            let columns: Vec<_> =
                titles.iter().enumerate().filter_map(|(index, title)| Column::titled(index, title)).collect();
            if !columns.iter().any(|column| column.quantity == Quantity::Rtt) {
                continue;
            }
            let table = one_of_each(&columns).map_err(|why| format!("line {lines_above}: {why}")).map(|columns| Self {
                rows: &text[last.1..],
                lines_above: last.0,
                separator,
                width: titles.len(),
                columns,
            });
            if has_numbers {
                return table;
            }
            first.get_or_insert(table);
        }
        first.unwrap_or_else(|| Err(NO_HEADER.into()))
    }

    /// Calls `read` on each row that is not empty, until it returns false.
    fn each_row(&self, mut read: impl FnMut(&StringRecord) -> Result<bool, String>) -> Result<(), String> {
        let (mut reader, mut row) = (reader(self.rows, self.separator), StringRecord::new());
        while reader.read_record(&mut row).map_err(|error| error.to_string())? {
            if row.iter().all(str::is_empty) || is_a_comment(&row[0]) {
                continue;
            }
            let line = || {
                // The reader's position is before the empty lines that it has passed over.
                let start = row.position().map_or(0, |position| position.byte() as usize);
                let before = self.rows.len() - self.rows[start..].trim_start_matches('\n').len();
                self.lines_above + 1 + self.rows[..before].matches('\n').count()
            };
            if !read(&row).map_err(|why| format!("line {}: {why}", line()))? {
                break;
            }
        }
        Ok(())
    }

    /// `mark` is the file's decimal mark, if any of its numbers shows that.
    fn path(&self, row: &StringRecord, mark: Option<char>) -> Result<AudiencePath, String> {
        if row.iter().skip(self.width).any(|entry| !entry.is_empty()) {
            let remedy = "if its numbers have decimal commas, save the file with semicolons between the columns";
            return Err(format!("it has {} columns, and the header has {}; {remedy}", row.len(), self.width));
        }
        if TOTALS.iter().any(|word| word.eq_ignore_ascii_case(row[0].trim_end_matches(':'))) {
            return Err(format!("{:?} sums up the other rows, and would count as visitors too; remove it", &row[0]));
        }
        let mut path = AudiencePath { share: 1.0, ..AudiencePath::default() };
        for column in &self.columns {
            let entry = row.get(column.index).unwrap_or_default();
            let is_optional = ![Quantity::Rtt, Quantity::Weight].contains(&column.quantity);
            if is_optional && (entry.is_empty() || entry.eq_ignore_ascii_case("unlimited")) {
                continue;
            }
            let value = self.value(entry, column, mark);
            let value = value.map_err(|why| format!("the {} {entry:?} {why}", column.quantity.name()))?;
            let rate = Some(value.round() as u64);
            match column.quantity {
                Quantity::Rtt => path.rtt_ms = value,
                Quantity::Loss => (path.loss_down_percent, path.loss_up_percent) = (value, value),
                Quantity::Down => path.down_bit_per_s = rate,
                Quantity::Up => path.up_bit_per_s = rate,
                Quantity::Bandwidth => {
                    (path.down_bit_per_s, path.up_bit_per_s) =
                        (path.down_bit_per_s.or(rate), path.up_bit_per_s.or(rate));
                }
                Quantity::Weight => path.share = value,
            }
        }
        Ok(path)
    }

    /// An entry in ms, percent or bit/s, or as a weight. The error goes on from the entry.
    fn value(&self, entry: &str, column: &Column, mark: Option<char>) -> Result<f64, String> {
        let (number, unit) = split_unit(entry);
        let usual_mark = if self.separator == b';' { ',' } else { '.' };
        if mark.is_none() && number.contains(|letter| ".,".contains(letter) && letter != usual_mark) {
            return Err("could have decimals or thousands; save the numbers without a thousands separator".into());
        }
        let value = numbers::parse(number, mark.unwrap_or(usual_mark));
        let value = value.ok_or("is not a number; correct it, or remove the row")?;
        let factor = match (column.quantity, unit, column.factor) {
            (_, "", Some(factor)) => factor,
            (Quantity::Rtt | Quantity::Weight, "", None) => 1.0,
            (Quantity::Loss, "", None) if value == 0.0 => 1.0,
            (Quantity::Loss, "", None) => {
                return Err("could be a percentage or a fraction; name the column loss_percent or loss_fraction".into());
            }
            (_, "", None) => return Err("has no unit; give one in the header, as in bandwidth_mbps".into()),
            (quantity, ..) => quantity.factor(unit).ok_or("has an unknown unit; use ms, s, % or Mbit/s")?,
        };
        let (range, words) = match column.quantity {
            Quantity::Rtt => (0.0..=MAX_RTT.as_millis() as f64, "from 0 to 60 s"),
            Quantity::Loss => (0.0..=100.0, "from 0 to 100%"),
            Quantity::Bandwidth | Quantity::Down | Quantity::Up => (1e3..=1e11, "from 1 kbit/s to 100 Gbit/s"),
            Quantity::Weight => (0.0..=1e18, "from 0 to 1e18"),
        };
        // Rounding makes 0.029 s the same as 29 ms.
        let value = if factor == 1.0 { value } else { (value * factor * 1e6).round() / 1e6 };
        if range.contains(&value) { Ok(value.abs()) } else { Err(format!("must be {words}; check it and its unit")) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn read(text: &str) -> Result<Vec<AudiencePath>, String> {
        read_audience(String::new(), text).map(|audience| audience.paths)
    }

    #[test]
    fn a_file_as_people_save_it_reads_as_a_clean_one() {
        let clean = read("rtt_ms,loss_percent,bandwidth_mbps,weight\n29,0,10,3000\n120.5,1.5,2.5,1000\n").unwrap();
        let (loss_down_percent, loss_up_percent, rate) = (1.5, 1.5, Some(2_500_000));
        let slow = AudiencePath {
            share: 0.25,
            rtt_ms: 120.5,
            loss_down_percent,
            loss_up_percent,
            down_bit_per_s: rate,
            up_bit_per_s: rate,
        };
        assert_eq!(clean[1], slow);
        for text in [
            "RTT (ms);Loss %;Bandwidth (Mbit/s);Weight\r\n29;0;10;3.000\r\n;;;\r\n120,5;1,5;2,5;1.000\r\n\r\n",
            "sep=;\nRound-trip times, by country;;;\n\nCountry;Round-trip time [s];Packet loss;Throughput kbps;Visits\n\
             DE;0,029;0%;10000;75\nIN;0,1205;1,5 %;2500;25",
            "place,rtt,loss,bandwidth,weight\n,[ms],[%],[Mbit/s],\n\"New\nYork\",29,0,10,3\nPune,120.5,1.5,2.5,1",
            "# export\nweight\tlatency\tlossFraction\tBW\n0.25\t120.5 ms\t0.015\t2.5Mbit\n0.75\t29ms\t\t10 Mbps",
            "\"p95 RTT\",\"RTT\",\"LOSS_PCT\",\"bandwidth_mbit_per_s\",\"count\",\r9,\"29\",0,10,\"3,000\",\r\
             9,120.5,1.5,2.5,\"1,000\",",
        ] {
            assert_eq!(read(text).as_ref(), Ok(&clean), "{text}");
        }
    }

    #[test]
    fn one_column_is_enough_and_each_direction_may_have_its_own_bandwidth() {
        assert_eq!(read("Latency in March\nrtt\n12,5\n12,5").unwrap()[0].rtt_ms, 12.5);
        let path = read("rtt,downlink_mbps\n5,8").unwrap()[0];
        assert_eq!((path.down_bit_per_s, path.up_bit_per_s), (Some(8_000_000), None));
    }

    #[test]
    fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
        for (text, message) in [
            ("", "no header names a column of round-trip times"),
            ("50\n60", "no header names a column of round-trip times"),
            ("title\nrtt,weight\n50,1\n\n\nfast,1", "line 6: the round-trip time \"fast\" is not a number"),
            ("rtt,weight\r\n50,1\r\n60", "line 3: the weight \"\" is not a number"),
            (
                "rtt,weight\n50,5,1",
                "line 2: it has 3 columns, and the header has 2; if its numbers have decimal commas",
            ),
            ("rtt,loss\n50,0\n60,0.01", "line 3: the loss \"0.01\" could be a percentage or a fraction"),
            ("rtt,bandwidth\n50,10", "line 2: the bandwidth \"10\" has no unit"),
            ("rtt,bandwidth\n50,10 MBps", "has an unknown unit"),
            ("rtt\n1,200", "line 2: the round-trip time \"1,200\" could have decimals or thousands"),
            ("rtt;weight\n1,5;1\n2.5;1", "line 3: the round-trip time \"2.5\" is not a number"),
            ("rtt\n0.05\n0.2", "line 1: its round-trip times are all below 1"),
            ("rtt\n-5", "must be from 0 to 60 s"),
            ("rtt_p50,rtt_p95\n1,2", "line 1: both \"rtt_p50\" and \"rtt_p95\" could be the round-trip time"),
            ("rtt\n#DIV/0!\n50", "line 2: the round-trip time \"#DIV/0!\" is not a number"),
            ("place,rtt,visits\nPune,50,1\nTotal,50,1", "line 3: \"Total\" sums up the other rows"),
            ("rtt,weight\n50,0", "every weight is 0"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(message), "{text:?}: {error}");
        }
        assert!(read(&"1\n".repeat(MAX_LINES + 100)).unwrap_err().contains("the limit of 5,000,000 rows"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn decimal_commas_give_what_decimal_points_give(rows in prop::collection::vec((100..600_000u32, 1..500u32), 1..20)) {
            let row = |&(rtt, weight): &(u32, u32)| format!("{},{weight}\n", f64::from(rtt) / 100.0);
            let clean = format!("rtt_ms,weight\n{}", rows.iter().map(row).collect::<String>());
            prop_assert_eq!(read(&clean.replace(',', ";").replace('.', ",")).unwrap(), read(&clean).unwrap());
        }

        #[test]
        fn whatever_is_accepted_is_a_mix_of_possible_paths(rows in "[-0-9.,;e% \"\nms]{0,40}") {
            if let Ok(paths) = read(&format!("rtt;weight\n{rows}")) {
                prop_assert!((paths.iter().map(|path| path.share).sum::<f64>() - 1.0).abs() < 1e-9);
                prop_assert!(paths.iter().all(|path| (0.0..=60_000.0).contains(&path.rtt_ms)));
            }
        }
    }
}
