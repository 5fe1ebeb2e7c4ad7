//! Writes the elements of SVG that charts are made of, and lays out their text.

use std::fmt::Write;

use crate::format::plain;

/// The height of a line of text, in pixels. The text itself is 12 pixels high.
pub(super) const LINE_HEIGHT: i32 = 16;
/// Text wraps onto at most this many lines. The figure's data has all of it.
const MAX_LINES: usize = 3;

/// A point, in pixels from the top left.
pub(super) type Point = (f64, f64);

/// Which part of a text lies at its point.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

/// Elements in the order of drawing. They take the colour of text from `currentColor`, and those that have the colour
/// of the background have the class `paper`, so that a page can give both a dark theme.
#[derive(Default)]
pub(super) struct Svg(pub String);

impl Svg {
    /// Adds an element that has no content.
    pub fn element(&mut self, name: &str, attributes: impl std::fmt::Display) {
        write!(self.0, "<{name} {attributes}/>").expect("a string takes all that is written");
    }

    /// Adds a group with these attributes, whose content `draw` adds.
    pub fn group(&mut self, attributes: &str, draw: impl FnOnce(&mut Self)) {
        self.0 += &format!("<g {attributes}>");
        draw(self);
        self.0 += "</g>";
    }

    /// Adds a line of text whose middle is at the height of `at`.
    pub fn text(&mut self, text: &str, at: Point, anchor: Anchor) {
        if text.is_empty() {
            return;
        }
        let anchor = match anchor {
            Anchor::Start => None,
            Anchor::Middle => Some("middle"),
            Anchor::End => Some("end"),
        };
        let (x, y) = (at.0.round(), (at.1 + 4.0).round());
        self.0 += &maud::html! { text x=(x) y=(y) text-anchor=[anchor] { (plain(text)) } }.into_string();
    }

    /// Adds lines of text one below the other, from the top of the first.
    pub fn lines(&mut self, lines: &[String], (x, top): Point, anchor: Anchor) {
        for (line, number) in lines.iter().zip(0..) {
            self.text(line, (x, top + (f64::from(number) + 0.5) * f64::from(LINE_HEIGHT)), anchor);
        }
    }

    /// Adds a rectangle between two corners.
    pub fn rectangle(&mut self, [(left, top), (right, bottom)]: [Point; 2], paint: &str) {
        let (width, height) = (right - left, bottom - top);
        self.element("rect", format_args!(r#"x="{left:.1}" y="{top}" width="{width:.1}" height="{height}" {paint}"#));
    }

    /// Adds a path of several strokes, each through its points.
    pub fn path<'a>(&mut self, strokes: impl IntoIterator<Item = &'a [Point]>, paint: &str) {
        let step = |(index, (x, y)): (usize, &Point)| format!("{}{x:.1} {y:.1}", if index == 0 { 'M' } else { 'L' });
        let steps: String = strokes.into_iter().flat_map(|points| points.iter().enumerate().map(step)).collect();
        if !steps.is_empty() {
            self.element("path", format_args!(r#"d="{}" {paint}"#, steps.replace(".0", "")));
        }
    }
}

/// The paint of a thin line in the colour of text.
pub(super) const RULE: &str = r#"fill="none" stroke="currentColor""#;
/// The paint of a line of the grid.
pub(super) const GRID: &str = r#"stroke="currentColor" opacity=".15""#;
/// The paint of an area that is not seen, and that takes the pointer.
pub(super) const TARGET: &str = r#"class="target" fill="none""#;
/// The attribute of a group of bold text.
pub(super) const BOLD: &str = r#"font-weight="bold""#;

/// The width of text in pixels. It is an estimate that errs on the wide side, since the reader's machine picks the font.
pub(super) fn text_width(text: &str) -> i32 {
    let of = |letter: char| match letter {
        ' ' | ',' | '.' | '/' | ':' | '\'' | 'i' | 'j' | 'l' | 'I' => 3.6,
        '-' | '(' | ')' | 'f' | 't' | 'r' => 4.4,
        'M' | 'W' | 'm' | 'w' | '%' | '+' | '×' => 10.4,
        _ if letter.is_ascii_uppercase() => 8.2,
        _ if letter < '\u{1100}' => 6.9,
        _ => 12.0,
    };
    plain(text).chars().map(of).sum::<f64>().ceil() as i32
}

/// The text, cut short where it is wider than `width`.
pub(super) fn fitted(text: &str, width: i32) -> String {
    if text_width(text) <= width {
        return text.into();
    }
    let mut kept: String = text.chars().take(200).collect();
    while text_width(&kept) + 12 > width && kept.pop().is_some() {}
    kept + "…"
}

/// The text broken between its words into lines of this width.
pub(super) fn wrapped(text: &str, width: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        let is_last = lines.len() == MAX_LINES;
        match lines.last_mut() {
            Some(line) if is_last || text_width(line) + text_width(word) + 4 <= width => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| fitted(line, width)).collect()
}

/// The height of so many lines of text.
pub(super) fn height_of(lines: &[String]) -> i32 {
    lines.len() as i32 * LINE_HEIGHT
}

/// The attribute that ties an element to the data that it stands for, by their indices.
pub(super) fn refers_to(name: &str, data: impl IntoIterator<Item = usize>) -> String {
    let indices = Vec::from_iter(data.into_iter().map(|index| index.to_string())).join(" ");
    if indices.is_empty() { String::new() } else { format!(r#"data-{name}="{indices}""#) }
}

#[test]
fn long_text_wraps_between_words_and_is_cut_only_on_its_last_line() {
    assert_eq!(wrapped("X25519MLKEM768 + ML-DSA-44, brotli", 140), ["X25519MLKEM768 +", "ML-DSA-44, brotli"]);
    let lines = wrapped(&"word ".repeat(100), 100);
    assert!(lines.len() == MAX_LINES && lines[2].ends_with('…') && lines.iter().all(|line| text_width(line) <= 100));
}
