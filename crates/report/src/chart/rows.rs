//! Named rows over one axis: boxes, bars and dots.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, Scale};
use super::canvas::{Area, Drawn, GRID, LINE_HEIGHT, Plot, TEXT, fitted, font, text_width, write};
use super::style::Style;

const ROW_HEIGHT: i32 = 21;
const AXIS_HEIGHT: i32 = 42;
const TOP: i32 = 6;

/// A horizontal bar chart, box plot or dot plot.
pub(crate) struct RowPlot {
    /// The title of the axis.
    pub axis: String,
    pub scale: Scale,
    pub rows: Vec<Row>,
    /// Lines across all rows.
    pub guides: Vec<(f64, Style)>,
}

/// One labelled row of marks.
#[derive(Default)]
pub(crate) struct Row {
    /// The name of the row's group, which is written above the first of the rows that share it.
    pub group: String,
    pub label: String,
    pub marks: Vec<Mark>,
    /// The row's figure, at its end.
    pub value: String,
}

/// Something drawn in a row, at one value or between two.
pub(crate) enum Mark {
    Bar([f64; 2], Style),
    Whisker([f64; 2]),
    Tick(f64),
    Dot(f64, Style),
}

impl Mark {
    fn span(&self) -> [f64; 2] {
        match *self {
            Self::Bar(span, _) | Self::Whisker(span) => span,
            Self::Tick(at) | Self::Dot(at, _) => [at; 2],
        }
    }
}

impl RowPlot {
    /// The width of the labels; `None` if they leave too little room beside them, and go above their rows.
    fn label_width(&self, width: i32) -> Option<i32> {
        let widest = self.rows.iter().map(|row| text_width(&row.label)).max().unwrap_or(0) + 12;
        (widest <= width * 9 / 20).then_some(widest)
    }

    /// The middle of each row's marks, and whether it opens a group.
    fn places(&self, width: i32) -> Vec<(i32, bool)> {
        let (mut bottom, mut group) = (0, "");
        let height = ROW_HEIGHT + if self.label_width(width).is_some() { 0 } else { LINE_HEIGHT - 2 };
        let mut places = Vec::new();
        for row in &self.rows {
            let opens = std::mem::replace(&mut group, &row.group) != row.group;
            bottom += height + if opens { ROW_HEIGHT } else { 0 };
            places.push((bottom - ROW_HEIGHT / 2, opens));
        }
        places
    }
}

impl Plot for RowPlot {
    fn height(&self, width: i32) -> i32 {
        TOP + self.places(width).last().map_or(0, |(middle, _)| middle + ROW_HEIGHT / 2 + 2) + AXIS_HEIGHT
    }

    fn draw(&self, area: &Area, width: i32) -> Drawn {
        let marked = self.rows.iter().flat_map(|row| &row.marks).flat_map(Mark::span);
        let axis = Axis::over(self.scale, marked.chain(self.guides.iter().map(|guide| guide.0)));
        let (beside, values) = (self.label_width(width), self.rows.iter().map(|row| text_width(&row.value)).max());
        let (left, right) = (beside.unwrap_or(8), (values.unwrap_or(0) + 12).max(20));
        let mut builder = ChartBuilder::on(area);
        builder.margin_top(TOP).margin_left(left).margin_right(right).x_label_area_size(AXIS_HEIGHT);
        let mut chart = builder.build_cartesian_2d(axis.clone(), Axis::linear([0.0, 1.0]))?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh().disable_y_axis().x_max_light_lines(0).bold_line_style(GRID).axis_style(TEXT);
        mesh.x_labels(((width - left - right) / 55).max(3) as usize).label_style(font(HPos::Center));
        mesh.x_desc(axis.title(&self.axis)).draw()?;

        let x = |value: f64| chart.backend_coord(&(value, 0.0)).0;
        let bottom = self.height(width) - AXIS_HEIGHT;
        for &(at, style) in &self.guides {
            style.draw_line(area, vec![(x(at), TOP), (x(at), bottom)])?;
        }
        // Words inside the plot hide the grid behind them.
        let over_grid = |text: &str, (left, y): (i32, i32), style| {
            let text = fitted(text, width - left - 4);
            area.draw(&Rectangle::new(
                [(left - 2, y - 7), (left + text_width(&text) * 21 / 20, y + 7)],
                WHITE.filled(),
            ))?;
            write(area, &text, (left, y), style)
        };
        for (row, (middle, opens)) in self.rows.iter().zip(self.places(width)) {
            let y = TOP + middle;
            let label_y = if beside.is_some() { y } else { y - LINE_HEIGHT + 1 };
            if opens {
                let mut bold = font(HPos::Left);
                bold.font = bold.font.style(FontStyle::Bold);
                over_grid(&row.group, (if beside.is_some() { 4 } else { left }, label_y - ROW_HEIGHT + 2), bold)?;
            }
            match beside {
                Some(_) => write(area, &row.label, (left - 8, y), font(HPos::Right))?,
                None => over_grid(&row.label, (left, label_y), font(HPos::Left))?,
            }
            write(area, &row.value, (width - 4, y), font(HPos::Right))?;
            for mark in &row.marks {
                let [from, to] = mark.span().map(x);
                match mark {
                    Mark::Bar(_, style) => style.draw_block(area, [(from, y - 6), (to.max(from + 2), y + 6)])?,
                    Mark::Whisker(_) => {
                        let ends = [(from, y - 3), (from, y + 3), (from, y), (to, y), (to, y - 3), (to, y + 3)];
                        Style::rule(0).draw_line(area, ends.into())?;
                    }
                    Mark::Tick(_) => Style::rule(0).draw_line(area, vec![(from, y - 8), (from, y + 8)])?,
                    Mark::Dot(_, style) => style.draw_marker(area, (from, y))?,
                }
            }
        }
        Ok(())
    }
}
