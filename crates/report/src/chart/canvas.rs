//! What every kind of plot needs to draw: the area, the colours of text and grid, and the metrics of text.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::format::plain;

const FONT: &str = "Helvetica, Arial, sans-serif";
/// The colour of text and axes.
pub(super) const TEXT: RGBColor = RGBColor(34, 34, 34);
/// The colour of grid lines.
pub(super) const GRID: RGBColor = RGBColor(226, 226, 226);
/// The height of a line of text, in pixels.
pub(super) const LINE_HEIGHT: i32 = 17;

/// The part of an SVG image to draw on.
pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
/// The outcome of drawing.
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// The part of a chart below its legend.
pub(crate) trait Plot {
    /// The height in pixels that the plot needs at this width.
    fn height(&self, width: i32) -> i32;

    /// Draws the plot on an area of this width.
    fn draw(&self, area: &Area, width: i32) -> Drawn;
}

/// The font of all text: 12 pixels high, centred vertically, and anchored at one side.
pub(super) fn font(side: HPos) -> TextStyle<'static> {
    (FONT, 14.88).into_font().color(&TEXT).pos(Pos::new(side, VPos::Center))
}

/// Draws text at a point.
pub(super) fn write(area: &Area, text: &str, at: (i32, i32), style: TextStyle) -> Drawn {
    if text.is_empty() { Ok(()) } else { area.draw(&Text::new(plain(text), at, style)) }
}

/// The width of text in pixels. It is an estimate, since the reader's machine picks the font.
pub(super) fn text_width(text: &str) -> i32 {
    let of = |letter: char| match letter {
        ' ' | ',' | '.' | '-' | '/' | '(' | ')' | ':' | 'i' | 'l' | 'f' | 't' | 'r' => 3.9,
        'M' | 'W' | 'm' | 'w' | '%' => 10.2,
        _ if letter.is_ascii_uppercase() => 8.3,
        _ if letter < '\u{1100}' => 6.8,
        _ => 12.0,
    };
    plain(text).chars().map(of).sum::<f64>().ceil() as i32
}

/// The text, cut short where it is wider than `width`. The figure's data has all of it.
pub(super) fn fitted(text: &str, width: i32) -> String {
    if text_width(text) <= width {
        return text.into();
    }
    let mut kept: String = text.chars().take(200).collect();
    while text_width(&kept) + 12 > width && kept.pop().is_some() {}
    kept + "…"
}
