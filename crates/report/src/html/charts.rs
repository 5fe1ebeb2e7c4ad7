//! Draws a figure as HTML, with the data that the scripts show, filter and save.

use maud::{Markup, PreEscaped, html};

use super::blocks::prose;
use super::filters::Filters;
use crate::chart::{NARROW, WIDE};
use crate::figures::Figure;
use crate::format::plain;

/// The figure in two layouts, of which the style sheet shows the one that suits the screen.
pub(super) fn figure(figure: &Figure, filters: &Filters) -> Markup {
    let (title, csv) = (plain(&figure.title), figure.csv());
    html! {
        figure id=(figure.name) {
            figcaption { strong { (title) } " " span.aside { (prose(&figure.caption)) } }
            @for (class, width) in [("wide", WIDE), ("narrow", NARROW)] {
                div class=(class) role="group" aria-label=(title) { (PreEscaped(figure.chart.svg(width))) }
            }
            p.save { "Save as " @for format in ["SVG", "PNG", "CSV"] { button type="button" { (format) } " " } }
            ol hidden data-csv=(csv[0]) { @for (datum, lines) in figure.data.iter().zip(&csv[1..]) {
                li data-tags=(filters.numbers(&datum.tags)) data-csv=(lines) { (plain(&datum.text)) }
            } }
        }
    }
}
