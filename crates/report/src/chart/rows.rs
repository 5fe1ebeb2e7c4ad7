//! Named rows over one axis: boxes, bars and dots.

use super::axis::{Axis, Scale};
use super::band::{Band, Kind, Plot};
use super::style::Style;
use super::svg::{Anchor, BOLD, GRID, RULE, Svg, TARGET, height_of, refers_to, text_width, wrapped};

const ROW_HEIGHT: i32 = 22;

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
    /// The index of the datum that it shows.
    pub datum: usize,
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

    /// Draws the mark between these two pixels, at the height `y`.
    fn draw(&self, svg: &mut Svg, [from, to]: [f64; 2], y: f64) {
        let upright = |x: f64, reach: f64| [(x, y - reach), (x, y + reach)];
        match self {
            Self::Bar(_, style) => {
                style.draw_block(svg, [(from.min(to), y - 6.0), (from.max(to).max(from.min(to) + 2.0), y + 6.0)]);
            }
            Self::Whisker(_) => svg.path([&upright(from, 3.0)[..], &[(from, y), (to, y)], &upright(to, 3.0)], RULE),
            Self::Tick(_) => svg.path([&upright(from, 8.0)[..]], RULE),
            Self::Dot(_, style) => style.draw_marker(svg, (from, y)),
        }
    }
}

/// Where the parts of a row lie, in pixels.
struct Layout {
    width: i32,
    /// Whether labels stand beside their rows. If they would leave too little room there, they go above.
    has_labels_beside: bool,
    axis: Axis,
    ends: [f64; 2],
    ticks: Vec<f64>,
}

impl RowPlot {
    fn layout(&self, width: i32) -> Layout {
        let widest =
            |text: fn(&Row) -> &String| self.rows.iter().map(|row| text_width(text(row))).max().unwrap_or(0) + 12;
        let (labels, values) = (widest(|row| &row.label), widest(|row| &row.value).max(20));
        let has_labels_beside = labels + values <= width * 3 / 5;
        let (left, right) = (if has_labels_beside { labels } else { 14 }, width - values);
        let marked = self.rows.iter().flat_map(|row| &row.marks).flat_map(Mark::span);
        let axis = Axis::over(self.scale, marked.chain(self.guides.iter().map(|guide| guide.0)));
        let ticks = axis.ticks(((right - left) / 55).max(3) as usize);
        Layout { width, has_labels_beside, axis, ends: [left, right].map(f64::from), ticks }
    }

    fn row(&self, row: &Row, layout: &Layout) -> Band {
        let lines = if layout.has_labels_beside { Vec::new() } else { wrapped(&row.label, layout.width - 6) };
        let (top, x) = (f64::from(height_of(&lines)), |value| layout.axis.pixel(value, layout.ends));
        let (middle, bottom, width) =
            (top + f64::from(ROW_HEIGHT / 2), top + f64::from(ROW_HEIGHT), f64::from(layout.width));
        Band::new(Kind::Row, bottom as i32, refers_to("one", [row.datum]), |svg| {
            let across = |value: f64| [(x(value).round(), top), (x(value).round(), bottom)];
            let grid: Vec<_> = layout.ticks.iter().copied().map(across).collect();
            svg.rectangle([(0.0, 0.0), (width, bottom)], TARGET);
            svg.path(grid.iter().map(|line| &line[..]), GRID);
            for &(at, style) in &self.guides {
                style.draw_line(svg, &across(at));
            }
            if layout.has_labels_beside {
                svg.text(&row.label, (layout.ends[0] - 8.0, middle), Anchor::End);
            }
            svg.lines(&lines, (4.0, 2.0), Anchor::Start);
            svg.text(&row.value, (width - 4.0, middle), Anchor::End);
            for mark in &row.marks {
                mark.draw(svg, mark.span().map(x), middle);
            }
        })
    }

    fn axis(&self, Layout { width, axis, ends, ticks, .. }: &Layout) -> Band {
        let centre = (ends[0] + ends[1]) / 2.0;
        let title = wrapped(&axis.title(&self.axis), 2 * (centre as i32).min(width - centre as i32) - 4);
        Band::new(Kind::Frame, 26 + height_of(&title), String::new(), |svg| {
            svg.path([&ends.map(|x| (x, 0.5))[..]], RULE);
            for &tick in ticks {
                svg.text(&axis.label(tick), (axis.pixel(tick, *ends), 12.0), Anchor::Middle);
            }
            svg.lines(&title, (centre, 22.0), Anchor::Middle);
        })
    }
}

impl Plot for RowPlot {
    fn bands(&self, width: i32) -> Vec<Band> {
        let (layout, mut bands) = (self.layout(width), Vec::new());
        for rows in self.rows.chunk_by(|a, b| a.group == b.group) {
            // Bold text is wider.
            let lines = wrapped(&rows[0].group, width * 7 / 8 - 6);
            if !lines.is_empty() {
                let data = refers_to("any", rows.iter().map(|row| row.datum));
                bands.push(Band::new(Kind::Heading, height_of(&lines) + 6, data, |svg| {
                    svg.group(BOLD, |svg| svg.lines(&lines, (4.0, 5.0), Anchor::Start));
                }));
            }
            bands.extend(rows.iter().map(|row| self.row(row, &layout)));
        }
        bands.push(self.axis(&layout));
        bands
    }
}
