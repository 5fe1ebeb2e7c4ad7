//! Three kinds of chart, drawn as SVG. Nothing here knows of TLS.
//!
//! Each mark has the attribute `data-one`, with the index of the datum that it shows. An element with `data-any` or
//! `data-all` is worth showing while any or all of those data are. The page's scripts go by these.

mod axis;
mod band;
mod heat;
mod lines;
mod rows;
mod style;
mod svg;

pub(crate) use axis::Scale;
pub(crate) use heat::HeatMap;
pub(crate) use lines::{LinePlot, Point, Series};
pub(crate) use rows::{Mark, Row, RowPlot};
pub(crate) use style::{Colour, MARKERS, Shape, Style};

use band::{Band, Kind, Plot};
use svg::{Anchor, LINE_HEIGHT, height_of, refers_to, text_width, wrapped};

/// The width of a chart on a large screen, in pixels.
pub(crate) const WIDE: i32 = 800;
/// The width on a phone, which gets a layout of its own, since a shrunken one cannot be read.
pub(crate) const NARROW: i32 = 360;
/// On paper, this makes the text 8 pt high, whatever the figure's width.
#[cfg(feature = "convert")]
pub(crate) const PIXELS_PER_INCH: f64 = 108.0;
/// The height that a page leaves for a figure above its caption.
#[cfg(feature = "convert")]
const PAGE_HEIGHT_IN: f64 = 8.0;

const KEY_WIDTH: i32 = 40;

/// A plot with its legend.
pub(crate) struct Chart {
    legend: Vec<Key>,
    plot: Box<dyn Plot>,
}

/// One entry of a legend.
#[derive(Clone, PartialEq)]
pub(crate) struct Key {
    pub words: String,
    pub style: Style,
    /// The indices of the data that it names. With none, it is always shown.
    pub data: Vec<usize>,
}

/// The size of a chart in a file.
#[cfg(feature = "convert")]
#[derive(Clone, Copy)]
pub(crate) struct Paper {
    /// The width in pixels.
    pub width: i32,
    /// Whether a chart that is taller than a page is split.
    pub is_paged: bool,
}

impl Key {
    /// An entry that is always shown.
    pub fn new(words: impl Into<String>, style: Style) -> Self {
        Self { words: words.into(), style, data: Vec::new() }
    }

    /// The entry of a series, which is shown while any of its points is.
    pub fn of_series(words: String, style: Style, points: &[Point]) -> Self {
        Self { words, style, data: points.iter().map(|point| point.datum).collect() }
    }
}

impl Chart {
    /// Makes a chart whose legend has each of these keys once.
    pub fn new(plot: impl Plot + 'static, keys: impl IntoIterator<Item = Key>) -> Self {
        let mut legend = Vec::new();
        for key in keys {
            if !legend.contains(&key) {
                legend.push(key);
            }
        }
        Self { legend, plot: Box::new(plot) }
    }

    /// Draws the chart for a page, at this width.
    pub fn svg(&self, width: i32) -> String {
        document(&Vec::from_iter(&self.bands(width)), width, |pixels| pixels.to_string(), "")
    }

    /// Draws the chart as one file or more. Each begins with the elements in `about`.
    #[cfg(feature = "convert")]
    pub fn files(&self, paper: Paper, about: &str) -> Vec<String> {
        let max_height = if paper.is_paged { (PAGE_HEIGHT_IN * PIXELS_PER_INCH) as i32 } else { i32::MAX };
        let length = |pixels| format!("{:.3}in", f64::from(pixels) / PIXELS_PER_INCH);
        let bands = self.bands(paper.width);
        band::pages(&bands, max_height).iter().map(|page| document(page, paper.width, length, about)).collect()
    }

    fn bands(&self, width: i32) -> Vec<Band> {
        [self.legend(width)].into_iter().chain(self.plot.bands(width)).collect()
    }

    fn legend(&self, width: i32) -> Band {
        let (mut x, mut top, mut bottom, mut places) = (0, 2, 2, Vec::new());
        for key in &self.legend {
            let lines = wrapped(&key.words, width - KEY_WIDTH - 2);
            let entry_width = KEY_WIDTH + lines.iter().map(|line| text_width(line)).max().unwrap_or(0);
            if x + entry_width > width {
                (x, top) = (0, bottom);
            }
            bottom = bottom.max(top + height_of(&lines));
            places.push((key, f64::from(x), f64::from(top), lines));
            x += entry_width + 10;
        }
        Band::new(Kind::Frame, bottom + 4, String::new(), |svg| {
            for (key, x, top, lines) in places {
                svg.group(&refers_to("any", key.data.iter().copied()), |svg| {
                    key.style.draw_key(svg, (x + 2.0, top + f64::from(LINE_HEIGHT) / 2.0));
                    svg.lines(&lines, (x + f64::from(KEY_WIDTH), top), Anchor::Start);
                });
            }
        })
    }
}

/// Stacks the bands in an `svg` element, whose size `length` gives with its unit.
fn document(bands: &[&Band], width: i32, length: impl Fn(i32) -> String, about: &str) -> String {
    let (mut body, mut height) = (String::new(), 0);
    for Band { height: own, attribute, svg, .. } in bands {
        body += &format!(r#"<g data-height="{own}" transform="translate(0 {height})" {attribute}>{}</g>"#, svg.0);
        height += own;
    }
    let size = format!(r#"width="{}" height="{}" viewBox="0 0 {width} {height}""#, length(width), length(height));
    let text = r##"font-family="Helvetica, Arial, sans-serif" font-size="12" color="#222" fill="currentColor""##;
    let paper = r##"<rect class="paper" width="100%" height="100%" fill="#fff"/>"##;
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} {text}>{about}{paper}{body}</svg>"#)
}
