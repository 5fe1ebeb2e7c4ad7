//! Series of points over two axes, joined or not.

use super::axis::{Axis, Scale};
use super::band::{Band, Kind, Plot};
use super::style::{Shape, Style};
use super::svg::{self, Anchor, GRID, RULE, Svg, TARGET, height_of, refers_to, text_width, wrapped};

/// Series whose points share their x are set this many pixels apart, so that their whiskers do not hide each other.
const DODGE: f64 = 5.0;

/// A line chart or a scatter plot.
pub(crate) struct LinePlot {
    /// The title and scale of x, and of y.
    pub axes: [(String, Scale); 2],
    pub series: Vec<Series>,
    /// Level lines, each at a value of y.
    pub guides: Vec<(f64, Style)>,
}

/// Points that share a style.
pub(crate) struct Series {
    pub style: Style,
    pub points: Vec<Point>,
}

/// One point of a series.
pub(crate) struct Point {
    /// The index of the datum that it shows.
    pub datum: usize,
    pub at: [f64; 2],
    /// The confidence interval of its y.
    pub ci: Option<[f64; 2]>,
}

impl LinePlot {
    fn points(&self) -> impl Iterator<Item = &Point> {
        self.series.iter().flat_map(|series| &series.points)
    }

    /// How far each series is set from its neighbour.
    fn dodge(&self) -> f64 {
        let shares_its_x = |point: &Point| self.points().filter(|other| other.at[0] == point.at[0]).count() > 1;
        if self.points().any(|point| point.ci.is_some() && shares_its_x(point)) { DODGE } else { 0.0 }
    }
}

impl Series {
    fn draw(&self, svg: &mut Svg, pixel: impl Fn([f64; 2]) -> svg::Point) {
        for pair in self.points.windows(2).filter(|_| self.style.line.is_some()) {
            svg.group(&refers_to("all", pair.iter().map(|point| point.datum)), |svg| {
                self.style.draw_line(svg, &[pixel(pair[0].at), pixel(pair[1].at)]);
            });
        }
        for Point { datum, at, ci } in &self.points {
            svg.group(&refers_to("one", [*datum]), |svg| {
                let (x, y) = pixel(*at);
                svg.element("circle", format_args!(r#"cx="{x:.1}" cy="{y:.1}" r="9" {TARGET}"#));
                if let Some([low, high]) = ci.map(|ci| ci.map(|end| pixel([at[0], end]).1)) {
                    let whisker =
                        [(x - 1.5, low), (x + 1.5, low), (x, low), (x, high), (x - 1.5, high), (x + 1.5, high)];
                    Style { shape: Shape::None, line: Some(0), ..self.style }.draw_line(svg, &whisker);
                }
                self.style.draw_marker(svg, (x, y));
            });
        }
    }
}

impl Plot for LinePlot {
    fn bands(&self, width: i32) -> Vec<Band> {
        let heights = self.points().flat_map(|point| point.ci.into_iter().flatten().chain([point.at[1]]));
        let x = Axis::over(self.axes[0].1, self.points().map(|point| point.at[0]));
        let y = Axis::over(self.axes[1].1, heights.chain(self.guides.iter().map(|guide| guide.0)));
        let (y_ticks, dodge) = (y.ticks(6), self.dodge());
        let labels = y_ticks.iter().map(|&tick| text_width(&y.label(tick))).max().unwrap_or(0);
        let (left, right) = (f64::from(labels + 10), f64::from(width - 8));
        // The title of y stands level above its axis, where a narrow chart has more room for it.
        let titles =
            [(&x, 0), (&y, 1)].map(|(axis, index)| wrapped(&axis.title(&self.axes[index].0), width - labels - 20));
        let top = f64::from(height_of(&titles[1]) + 12);
        let bottom = top + f64::from(130 + width / 6);
        let reach = dodge * (self.series.len() as f64 - 1.0) / 2.0;
        let (x_ends, y_ends) = ([left + reach + 8.0, right - reach - 14.0], [bottom, top]);
        let x_ticks = x.ticks(((right - left) / 65.0) as usize);

        let draw = |svg: &mut Svg| {
            let level = |value: f64| [left, right].map(|x| (x, y.pixel(value, y_ends).round()));
            let upright = |&value: &f64| y_ends.map(|y| (x.pixel(value, x_ends).round(), y));
            let grid: Vec<_> = y_ticks.iter().copied().map(level).chain(x_ticks.iter().map(upright)).collect();
            svg.path(grid.iter().map(|line| &line[..]), GRID);
            svg.path([&[(left, top), (left, bottom), (right, bottom)][..]], RULE);
            for &tick in &y_ticks {
                svg.text(&y.label(tick), (left - 6.0, y.pixel(tick, y_ends)), Anchor::End);
            }
            for &tick in &x_ticks {
                svg.text(&x.label(tick), (x.pixel(tick, x_ends), bottom + 12.0), Anchor::Middle);
            }
            svg.lines(&titles[1], (2.0, 2.0), Anchor::Start);
            svg.lines(&titles[0], ((left + right) / 2.0, bottom + 22.0), Anchor::Middle);
            for &(at, style) in &self.guides {
                style.draw_line(svg, &level(at));
            }
            for (index, series) in self.series.iter().enumerate() {
                let shift = dodge * index as f64 - reach;
                series.draw(svg, |at| (x.pixel(at[0], x_ends) + shift, y.pixel(at[1], y_ends)));
            }
        };
        vec![Band::new(Kind::Frame, bottom as i32 + 26 + height_of(&titles[0]), String::new(), draw)]
    }
}
