//! Three kinds of chart, drawn as SVG with Plotters. Nothing here knows of TLS.

mod axis;
mod canvas;
mod heat;
mod lines;
mod rows;
mod style;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

pub(crate) use axis::Scale;
pub(crate) use heat::HeatMap;
pub(crate) use lines::{LinePlot, Series};
pub(crate) use rows::{Mark, Row, RowPlot};
pub(crate) use style::{Colour, Shape, Style};

use canvas::{LINE_HEIGHT, Plot, fitted, font, text_width, write};

/// The width of a chart on a large screen and in a file, in pixels.
pub(crate) const WIDE: i32 = 720;
/// The width on a phone, which gets a layout of its own, since a shrunken one cannot be read.
pub(crate) const NARROW: i32 = 360;

const KEY_WIDTH: i32 = 30;

/// A plot with its legend.
pub(crate) struct Chart {
    pub legend: Vec<(String, Style)>,
    pub plot: Box<dyn Plot>,
}

impl Chart {
    /// Makes a chart whose legend has each of these keys once.
    pub fn new(plot: impl Plot + 'static, keys: impl IntoIterator<Item = (String, Style)>) -> Self {
        let mut legend = Vec::new();
        for key in keys {
            if !legend.contains(&key) {
                legend.push(key);
            }
        }
        Self { legend, plot: Box::new(plot) }
    }

    /// Draws the chart at this width.
    pub fn svg(&self, width: i32) -> String {
        let places = self.legend_places(width);
        let top = places.last().map_or(0, |(_, y)| y + LINE_HEIGHT);
        let mut svg = String::new();
        let size = (width as u32, (top + self.plot.height(width)) as u32);
        let whole = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let draw = || {
            whole.fill(&WHITE)?;
            for ((words, style), &(x, y)) in self.legend.iter().zip(&places) {
                style.draw_key(&whole, (x, y))?;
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
        let place = |(words, _): &(String, Style)| {
            let entry_width = KEY_WIDTH + text_width(words);
            if x > 4 && x + entry_width > width {
                (x, y) = (4, y + LINE_HEIGHT);
            }
            x += entry_width + 12;
            (x - entry_width - 12, y)
        };
        self.legend.iter().map(place).collect()
    }
}
