//! A heat map: a matrix of figures, each on a colour that goes by its logarithm.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use pqshake_results::units::figure;

use super::canvas::{Area, Drawn, Plot, fitted, font, text_width, write};

const CELL_HEIGHT: i32 = 24;
const MIN_CELL_WIDTH: i32 = 42;
const MAX_CELL_WIDTH: i32 = 130;
const KEY_HEIGHT: i32 = 48;
const KEY_STEPS: i32 = 40;

/// A heat map with named rows and columns.
pub(crate) struct HeatMap {
    pub unit: String,
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// The values by row. `None` is left blank.
    pub values: Vec<Vec<Option<f64>>>,
}

/// The layout of a heat map, in pixels.
struct Grid {
    left: i32,
    cell: i32,
    /// The columns in one band. Those that do not fit go on in another band below.
    columns: usize,
    head: i32,
    band: i32,
}

impl HeatMap {
    fn grid(&self, width: i32) -> Grid {
        let widest = |names: &[String]| names.iter().map(|name| text_width(name)).max().unwrap_or(0) + 10;
        let left = widest(&self.rows).min(width / 2);
        let bands = self.columns.len().div_ceil(((width - left) / MIN_CELL_WIDTH) as usize);
        let columns = self.columns.len().div_ceil(bands);
        let cell = ((width - left) / columns as i32).min(MAX_CELL_WIDTH);
        let head = if widest(&self.columns) <= cell { CELL_HEIGHT } else { widest(&self.columns).min(220) + 8 };
        Grid { left, cell, columns, head, band: head + CELL_HEIGHT * self.rows.len() as i32 }
    }
}

/// The colour at this fraction of the scale, which is lightest at 0.
fn colour(fraction: f64) -> RGBColor {
    ViridisRGB::get_color(1.0 - fraction)
}

impl Plot for HeatMap {
    fn height(&self, width: i32) -> i32 {
        let grid = self.grid(width);
        grid.band * self.columns.len().div_ceil(grid.columns) as i32 + KEY_HEIGHT
    }

    fn draw(&self, area: &Area, width: i32) -> Drawn {
        let (grid, all) = (self.grid(width), || self.values.iter().flatten().flatten().copied());
        let (min, max) = (all().fold(f64::MAX, f64::min), all().fold(0.0, f64::max));
        for (column, name) in self.columns.iter().enumerate() {
            let (x, top) = ((column % grid.columns) as i32, (column / grid.columns) as i32 * grid.band + grid.head);
            let (left, middle) = (grid.left + x * grid.cell, grid.left + x * grid.cell + grid.cell / 2);
            match grid.head {
                CELL_HEIGHT => write(area, name, (middle, top - 10), font(HPos::Center))?,
                _ => write(
                    area,
                    &fitted(name, 220),
                    (middle, top - 5),
                    font(HPos::Left).transform(FontTransform::Rotate270),
                )?,
            }
            for (row, (name, values)) in self.rows.iter().zip(&self.values).enumerate() {
                let y = top + row as i32 * CELL_HEIGHT;
                if x == 0 {
                    write(area, &fitted(name, grid.left - 8), (left - 6, y + CELL_HEIGHT / 2), font(HPos::Right))?;
                }
                let fraction = values[column].map(|value| (value / min).ln() / (max / min).ln().max(1e-9));
                let background = fraction.map_or(RGBColor(244, 244, 244), colour);
                area.draw(&Rectangle::new(
                    [(left, y), (left + grid.cell - 1, y + CELL_HEIGHT - 1)],
                    background.filled(),
                ))?;
                let style = font(HPos::Center).color(if fraction > Some(0.45) { &WHITE } else { &BLACK });
                write(area, &values[column].map(figure).unwrap_or_default(), (middle, y + CELL_HEIGHT / 2), style)?;
            }
        }
        let (left, y) = (60, self.height(width) - KEY_HEIGHT + 18);
        for step in 0..KEY_STEPS {
            let corners = [(left + 4 * step, y - 5), (left + 4 * step + 4, y + 5)];
            area.draw(&Rectangle::new(corners, colour(f64::from(step) / f64::from(KEY_STEPS - 1)).filled()))?;
        }
        write(area, &figure(min), (left - 6, y), font(HPos::Right))?;
        write(area, &figure(max), (left + 4 * KEY_STEPS + 6, y), font(HPos::Left))?;
        write(area, &format!("{}, log scale", self.unit), (left, y + 17), font(HPos::Left))
    }
}
