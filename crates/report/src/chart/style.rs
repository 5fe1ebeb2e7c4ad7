//! Colours, markers and dashes.

use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::canvas::{Area, Drawn, TEXT};

/// A colour from the set of Okabe and Ito, whose members colour-blind readers can tell apart.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Colour {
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
    /// One of the numbered markers, which come first filled and then hollow.
    Marker(usize),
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

const MARKERS: [&[(i32, i32)]; 4] =
    [&[], &[(-4, -4), (4, -4), (4, 4), (-4, 4)], &[(0, -5), (5, 4), (-5, 4)], &[(0, -6), (5, 0), (0, 6), (-5, 0)]];

impl Colour {
    /// The style with this colour and shape, and no line.
    pub fn with(self, shape: Shape) -> Style {
        Style { colour: self, shape, line: None }
    }

    fn rgb(self) -> RGBColor {
        match self {
            Self::Black => TEXT,
            Self::Grey => RGBColor(120, 120, 120),
            Self::Pale => RGBColor(200, 200, 200),
            Self::Blue => RGBColor(0, 114, 178),
            Self::Purple => RGBColor(204, 121, 167),
            Self::Vermilion => RGBColor(213, 94, 0),
            Self::Sky => RGBColor(86, 180, 233),
            Self::Green => RGBColor(0, 158, 115),
            Self::Orange => RGBColor(230, 159, 0),
        }
    }
}

impl Style {
    /// A filled circle.
    pub const FILLED: Shape = Shape::Marker(0);
    /// A hollow circle.
    pub const HOLLOW: Shape = Shape::Marker(MARKERS.len());

    /// A thin black line of this kind, with no marker.
    pub fn rule(line: usize) -> Self {
        Self { colour: Colour::Black, shape: Shape::None, line: Some(line) }
    }

    /// Draws a sample of the style for a legend.
    pub(super) fn draw_key(self, area: &Area, (x, y): (i32, i32)) -> Drawn {
        self.draw_line(area, vec![(x, y), (x + 25, y)])?;
        match self.shape {
            Shape::Block | Shape::PaleBlock => self.draw_block(area, [(x + 7, y - 5), (x + 24, y + 5)]),
            _ => self.draw_marker(area, (x + if self.line.is_some() { 12 } else { 18 }, y)),
        }
    }

    /// Draws a filled rectangle.
    pub(super) fn draw_block(self, area: &Area, corners: [(i32, i32); 2]) -> Drawn {
        let strength = if self.shape == Shape::PaleBlock { 0.4 } else { 1.0 };
        area.draw(&Rectangle::new(corners, self.colour.rgb().mix(strength).filled()))
    }

    /// Joins the points, if the style has a line.
    pub(super) fn draw_line(self, area: &Area, points: Vec<(i32, i32)>) -> Drawn {
        let stroke = self.colour.rgb().stroke_width(if self.shape == Shape::None { 1 } else { 2 });
        match self.line {
            None => Ok(()),
            Some(0) => area.draw(&PathElement::new(points, stroke)),
            Some(kind) => area.draw(&DashedPathElement::new(points, [7, 2, 14][(kind - 1) % 3], 4, stroke)),
        }
    }

    /// Draws the style's marker, if it has one.
    pub(super) fn draw_marker(self, area: &Area, (x, y): (i32, i32)) -> Drawn {
        let Shape::Marker(number) = self.shape else { return Ok(()) };
        let colour = self.colour.rgb();
        let inside = if (number / MARKERS.len()).is_multiple_of(2) { colour } else { WHITE };
        let corners: Vec<_> =
            MARKERS[number % MARKERS.len()].iter().map(|(right, down)| (x + right, y + down)).collect();
        if corners.is_empty() {
            area.draw(&Circle::new((x, y), 4, inside.filled()))?;
            return area.draw(&Circle::new((x, y), 4, colour));
        }
        area.draw(&Polygon::new(corners.clone(), inside.filled()))?;
        area.draw(&PathElement::new([&corners[..], &corners[..1]].concat(), colour))
    }
}
