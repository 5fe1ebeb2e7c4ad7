//! A heat map: a matrix of figures, each on a colour that goes by its logarithm.

use pqshake_results::units::figure;

use super::band::{Band, Kind, Plot};
use super::svg::{Anchor, Svg, fitted, refers_to, text_width};

const CELL_HEIGHT: f64 = 24.0;
const MIN_CELL_WIDTH: i32 = 42;
const MAX_CELL_WIDTH: i32 = 140;
const MAX_NAME_WIDTH: i32 = 220;
const KEY_STEPS: i32 = 40;

/// A heat map with named rows and columns.
pub(crate) struct HeatMap {
    pub unit: String,
    /// The values at the two ends of the colour scale, which maps that are to be compared share.
    pub scale: [f64; 2],
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// The values by row, each with the index of its datum. `None` is left blank.
    pub values: Vec<Vec<Option<(usize, f64)>>>,
}

/// The paint at this fraction of the scale, which is lightest at 0.
fn paint(fraction: f64) -> String {
    format!(r##"fill="#{:x}""##, colorous::VIRIDIS.eval_continuous(1.0 - fraction))
}

impl HeatMap {
    fn draw_cell(&self, svg: &mut Svg, (datum, value): (usize, f64), left: f64, width: f64) {
        let fraction = (value / self.scale[0]).ln() / (self.scale[1] / self.scale[0]).ln().max(1e-9);
        let ink = if fraction > 0.55 { "#fff" } else { "#000" };
        svg.group(&format!(r#"{} fill="{ink}""#, refers_to("one", [datum])), |svg| {
            let paint = format!(r#"class="target" {}"#, paint(fraction));
            svg.rectangle([(left, 0.0), (left + width - 1.0, CELL_HEIGHT - 1.0)], &paint);
            svg.text(&figure(value), (left + width / 2.0, CELL_HEIGHT / 2.0), Anchor::Middle);
        });
    }

    fn key(&self) -> Band {
        Band::new(Kind::Frame, 48, String::new(), |svg| {
            let x = |step: i32| f64::from(60 + 4 * step);
            for step in 0..KEY_STEPS {
                svg.rectangle(
                    [(x(step), 13.0), (x(step) + 4.5, 23.0)],
                    &paint(f64::from(step) / f64::from(KEY_STEPS - 1)),
                );
            }
            svg.text(&figure(self.scale[0]), (x(0) - 6.0, 18.0), Anchor::End);
            svg.text(&figure(self.scale[1]), (x(KEY_STEPS) + 6.0, 18.0), Anchor::Start);
            svg.text(&format!("{}, log scale", self.unit), (x(0), 35.0), Anchor::Start);
        })
    }
}

impl Plot for HeatMap {
    /// Columns that do not fit go on below, with the names of the rows again.
    fn bands(&self, width: i32) -> Vec<Band> {
        let widest = |names: &[String]| names.iter().map(|name| text_width(name)).max().unwrap_or(0) + 10;
        let left = widest(&self.rows).min(width / 2);
        let blocks = self.columns.len().div_ceil(((width - left) / MIN_CELL_WIDTH) as usize);
        let per_block = self.columns.len().div_ceil(blocks);
        let cell = ((width - left) / per_block as i32).min(MAX_CELL_WIDTH);
        let is_upright = widest(&self.columns) > cell;
        let head = if is_upright { widest(&self.columns).min(MAX_NAME_WIDTH) + 8 } else { CELL_HEIGHT as i32 };
        let x = |column: usize| f64::from(left + cell * column as i32);

        let mut bands = Vec::new();
        for (block, names) in self.columns.chunks(per_block).enumerate() {
            let rows = || self.values.iter().map(|row| &row[block * per_block..][..names.len()]);
            let data = refers_to("any", rows().flatten().flatten().map(|(datum, _)| *datum));
            bands.push(Band::new(Kind::Heading, head, data, |svg| {
                for (column, name) in names.iter().enumerate() {
                    let (middle, bottom) = (x(column) + f64::from(cell) / 2.0, f64::from(head));
                    if is_upright {
                        let turned = format!(r#"transform="translate({middle} {}) rotate(-90)""#, bottom - 5.0);
                        svg.group(&turned, |svg| svg.text(&fitted(name, MAX_NAME_WIDTH), (0.0, 0.0), Anchor::Start));
                    } else {
                        svg.text(name, (middle, bottom - 10.0), Anchor::Middle);
                    }
                }
            }));
            for (name, values) in self.rows.iter().zip(rows()) {
                let data = refers_to("any", values.iter().flatten().map(|(datum, _)| *datum));
                bands.push(Band::new(Kind::Row, CELL_HEIGHT as i32, data, |svg| {
                    svg.text(&fitted(name, left - 8), (x(0) - 6.0, CELL_HEIGHT / 2.0), Anchor::End);
                    for (column, value) in
                        values.iter().enumerate().filter_map(|(column, value)| Some((column, (*value)?)))
                    {
                        self.draw_cell(svg, value, x(column), cell.into());
                    }
                }));
            }
        }
        bands.push(self.key());
        bands
    }
}
