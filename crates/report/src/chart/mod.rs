//! Three kinds of chart, drawn as SVG with Plotters. Nothing here knows of TLS.

mod axis;
mod heat;
mod ink;
mod lines;
mod rows;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(crate) use axis::Scale;
pub(crate) use heat::Heat;
pub(crate) use ink::{Colour, Ink, Shape};
pub(crate) use lines::{Lines, Series};
pub(crate) use rows::{Mark, Row, Rows};

use crate::plain;

/// Widths in pixels. A phone gets a layout of its own, since a shrunken one cannot be read.
pub(crate) const WIDE: i32 = 720;
pub(crate) const NARROW: i32 = 360;

const FONT: &str = "Helvetica, Arial, sans-serif";
const TEXT: RGBColor = RGBColor(34, 34, 34);
const GRID: RGBColor = RGBColor(226, 226, 226);
const LINE_HEIGHT: i32 = 17;
const KEY_WIDTH: i32 = 30;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub(crate) struct Chart {
    pub legend: Vec<(String, Ink)>,
    pub plot: Box<dyn Plot>,
}

pub(crate) trait Plot {
    fn height(&self, width: i32) -> i32;

    fn draw(&self, area: &Area, width: i32) -> Drawn;
}

impl Chart {
    /// A key that repeats is given once.
    pub fn new(plot: impl Plot + 'static, keys: impl IntoIterator<Item = (String, Ink)>) -> Self {
        let mut legend = Vec::new();
        for key in keys {
            if !legend.contains(&key) {
                legend.push(key);
            }
        }
        Self { legend, plot: Box::new(plot) }
    }

    pub fn svg(&self, width: i32) -> String {
        let places = self.legend_places(width);
        let top = places.last().map_or(0, |(_, y)| y + LINE_HEIGHT);
        let mut svg = String::new();
        let size = (width as u32, (top + self.plot.height(width)) as u32);
        let whole = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let draw = || {
            whole.fill(&WHITE)?;
            for ((words, ink), &(x, y)) in self.legend.iter().zip(&places) {
                ink.draw_key(&whole, (x, y))?;
                write(&whole, &fitted(words, width - x - KEY_WIDTH), (x + KEY_WIDTH, y), font(HPos::Left))?;
            }
            self.plot.draw(&whole.margin(top, 0, 0, 0), width)?;
            whole.present()
        };
        draw().expect("a string takes all that is written");
        drop(whole);
        svg
    }

    fn legend_places(&self, width: i32) -> Vec<(i32, i32)> {
        let (mut x, mut y) = (4, 11);
        let place = |(words, _): &(String, Ink)| {
            let own = KEY_WIDTH + text_width(words);
            if x > 4 && x + own > width {
                (x, y) = (4, y + LINE_HEIGHT);
            }
            x += own + 12;
            (x - own - 12, y)
        };
        self.legend.iter().map(place).collect()
    }
}

/// Of 12 pixels, centred on its height.
fn font(side: HPos) -> TextStyle<'static> {
    (FONT, 14.88).into_font().color(&TEXT).pos(Pos::new(side, VPos::Center))
}

fn write(area: &Area, text: &str, at: (i32, i32), style: TextStyle) -> Drawn {
    if text.is_empty() { Ok(()) } else { area.draw(&Text::new(plain(text), at, style)) }
}

/// An estimate, since the reader's machine picks the font.
fn text_width(text: &str) -> i32 {
    let of = |letter: char| match letter {
        ' ' | ',' | '.' | '-' | '/' | '(' | ')' | ':' | 'i' | 'l' | 'f' | 't' | 'r' => 3.9,
        'M' | 'W' | 'm' | 'w' | '%' => 10.2,
        _ if letter.is_ascii_uppercase() => 8.3,
        _ if letter < '\u{1100}' => 6.8,
        _ => 12.0,
    };
    plain(text).chars().map(of).sum::<f64>().ceil() as i32
}

/// Cut short where it is too wide. The figure's data has all of it.
fn fitted(text: &str, width: i32) -> String {
    if text_width(text) <= width {
        return text.into();
    }
    let mut kept: String = text.chars().take(200).collect();
    while text_width(&kept) + 12 > width && kept.pop().is_some() {}
    kept + "…"
}
