//! Colours, markers and dashes.

use super::svg::{Point, Svg};

/// A colour from the set of Okabe and Ito, whose members colour-blind readers can tell apart.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Colour {
    /// The colour of text.
    Black,
    Grey,
    Pale,
    Blue,
    Purple,
    Vermilion,
    Sky,
    Green,
    Orange,
}

/// What is drawn at a value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Block,
    PaleBlock,
    /// The marker with this number, which is below [`MARKERS`].
    Marker(usize),
    /// The outline of that marker.
    Hollow(usize),
    None,
}

/// How a series or a mark is drawn.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Style {
    pub colour: Colour,
    pub shape: Shape,
    /// The line that joins points: 0 is solid, and others are kinds of dash.
    pub line: Option<usize>,
}

/// There are this many markers, and as many kinds of line.
pub(crate) const MARKERS: usize = 8;

/// The outline of each marker around its centre: a circle, a square, a triangle, a diamond, a triangle on its tip, a
/// plus, a cross, and a triangle on its side.
const OUTLINES: [&str; MARKERS] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5l4.5 8.5h-9z",
    "m0-5l4.5 5l-4.5 5l-4.5-5z",
    "m0 5l4.5-8.5h-9z",
    "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
    "m0-2l2.5-2.5l2 2l-2.5 2.5l2.5 2.5l-2 2l-2.5-2.5l-2.5 2.5l-2-2l2.5-2.5l-2.5-2.5l2-2z",
    "m5 0l-8.5 4.5v-9z",
];

/// The first two that are dashed repeat within the height of a row, so that they run evenly across rows.
const DASHES: [&str; MARKERS] = ["none", "7 4", "2 3.5", "9 3 2 3", "14 4", "4 4", "8 2 2 2 2 2", "2 7"];

impl Colour {
    /// The style with this colour and shape, and no line.
    pub fn with(self, shape: Shape) -> Style {
        Style { colour: self, shape, line: None }
    }

    fn css(self) -> &'static str {
        match self {
            Self::Black => "currentColor",
            Self::Grey => "#858585",
            Self::Pale => "#b8b8b8",
            Self::Blue => "#0072b2",
            Self::Purple => "#cc79a7",
            Self::Vermilion => "#d55e00",
            Self::Sky => "#56b4e9",
            Self::Green => "#009e73",
            Self::Orange => "#e69f00",
        }
    }
}

impl Style {
    /// A thin line of this kind in the colour of text, with no marker.
    pub fn rule(line: usize) -> Self {
        Self { colour: Colour::Black, shape: Shape::None, line: Some(line) }
    }

    /// Draws a sample of the style for a legend.
    pub(super) fn draw_key(self, svg: &mut Svg, (x, y): Point) {
        self.draw_line(svg, &[(x, y), (x + 34.0, y)]);
        match self.shape {
            Shape::Block | Shape::PaleBlock => self.draw_block(svg, [(x + 16.0, y - 5.0), (x + 33.0, y + 5.0)]),
            _ => self.draw_marker(svg, (x + if self.line.is_some() { 22.0 } else { 27.0 }, y)),
        }
    }

    /// Draws a filled rectangle.
    pub(super) fn draw_block(self, svg: &mut Svg, corners: [Point; 2]) {
        let strength = if self.shape == Shape::PaleBlock { r#" opacity=".4""# } else { "" };
        svg.rectangle(corners, &format!(r#"fill="{}"{strength}"#, self.colour.css()));
    }

    /// Joins the points, if the style has a line.
    pub(super) fn draw_line(self, svg: &mut Svg, points: &[Point]) {
        let Some(kind) = self.line else { return };
        let (colour, width) = (self.colour.css(), if self.shape == Shape::None { 1.0 } else { 1.8 });
        let paint =
            format!(r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{}""#, DASHES[kind]);
        svg.path([points], &paint);
    }

    /// Draws the style's marker, if it has one.
    pub(super) fn draw_marker(self, svg: &mut Svg, (x, y): Point) {
        let colour = self.colour.css();
        let (number, inside) = match self.shape {
            Shape::Marker(number) => (number, format!(r#"fill="{colour}""#)),
            Shape::Hollow(number) => (number, r##"class="paper" fill="#fff" stroke-width="1.4""##.into()),
            _ => return,
        };
        svg.element("path", format_args!(r#"d="M{x:.1} {y:.1}{}" {inside} stroke="{colour}""#, OUTLINES[number]));
    }
}
