//! Series of points over two axes, joined or not.

use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, Scale};
use super::canvas::{Area, Drawn, GRID, Plot, TEXT, font, text_width};
use super::style::{Shape, Style};

/// A line chart or a scatter plot.
pub(crate) struct LinePlot {
    /// The title and scale of x, and of y.
    pub axes: [(String, Scale); 2],
    pub series: Vec<Series>,
}

/// Points that share a style.
pub(crate) struct Series {
    pub style: Style,
    /// Each point, with the confidence interval of its y.
    pub points: Vec<([f64; 2], Option<[f64; 2]>)>,
}

impl Plot for LinePlot {
    fn height(&self, width: i32) -> i32 {
        200 + width / 5
    }

    fn draw(&self, area: &Area, width: i32) -> Drawn {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let x = Axis::over(self.axes[0].1, points().map(|(at, _)| at[0]));
        let y = Axis::over(self.axes[1].1, points().flat_map(|(at, ci)| ci.iter().flatten().copied().chain([at[1]])));
        let labels = y.key_points(7).into_iter().map(|tick| text_width(&y.label(tick))).max().unwrap_or(0);
        let mut builder = ChartBuilder::on(area);
        builder.margin_top(12).margin_left(4).margin_right(22).x_label_area_size(42).y_label_area_size(labels + 32);
        let mut chart = builder.build_cartesian_2d(x.clone(), y.clone())?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).bold_line_style(GRID).axis_style(TEXT).label_style(font(HPos::Center));
        mesh.x_labels((width / 70) as usize).y_labels(7);
        mesh.x_desc(x.title(&self.axes[0].0)).y_desc(y.title(&self.axes[1].0)).draw()?;

        let top = area.get_base_pixel().1;
        let pixel =
            |[x, y]: [f64; 2]| Some(chart.backend_coord(&(x, y))).map(|(x, y)| (x, y - top)).unwrap_or_default();
        for Series { style, points } in &self.series {
            style.draw_line(area, points.iter().map(|(at, _)| pixel(*at)).collect())?;
            for (at, ci) in points {
                let ends = ci.iter().flatten().map(|&end| pixel([at[0], end])).collect();
                Style { shape: Shape::None, line: ci.map(|_| 0), ..*style }.draw_line(area, ends)?;
                style.draw_marker(area, pixel(*at))?;
            }
        }
        Ok(())
    }
}
