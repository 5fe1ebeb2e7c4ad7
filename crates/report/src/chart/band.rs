//! A chart is a stack of bands, each as wide as the chart. A filter hides some, and a page break falls between two.

use super::svg::Svg;

/// The part of a chart below its legend.
pub(crate) trait Plot {
    /// Draws the plot at this width, from the top down.
    fn bands(&self, width: i32) -> Vec<Band>;
}

/// One horizontal strip of a chart.
pub(crate) struct Band {
    #[cfg_attr(not(any(test, feature = "convert")), expect(dead_code, reason = "only a paper's figures have pages"))]
    pub(super) kind: Kind,
    pub(super) height: i32,
    /// Ties the band to its data, if it has any.
    pub(super) attribute: String,
    pub(super) svg: Svg,
}

/// What a band holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A legend, an axis or a whole plot, which every page needs.
    Frame,
    /// The heading of the rows that follow, which a new page repeats.
    Heading,
    Row,
}

impl Band {
    pub(super) fn new(kind: Kind, height: i32, attribute: String, draw: impl FnOnce(&mut Svg)) -> Self {
        let mut svg = Svg::default();
        draw(&mut svg);
        Self { kind, height, attribute, svg }
    }
}

/// Splits bands into pages of at most this height. Each has the frames, so all have the same legend and scale.
#[cfg(any(test, feature = "convert"))]
pub(super) fn pages(bands: &[Band], max_height: i32) -> Vec<Vec<&Band>> {
    let is_frame = |band: &&Band| band.kind == Kind::Frame;
    let head: Vec<_> = bands.iter().take_while(is_frame).collect();
    let (foot, body): (Vec<_>, Vec<_>) = bands[head.len()..].iter().partition(is_frame);
    let height = |bands: &[&Band]| bands.iter().map(|band| band.height).sum::<i32>();
    let (mut pages, mut heading) = (vec![Vec::new()], None);
    for (index, &band) in body.iter().enumerate() {
        // A heading stays with its first row.
        let together = &body[index..body.len().min(index + if band.kind == Kind::Heading { 2 } else { 1 })];
        let page = pages.last().expect("there is one from the start");
        let has_a_row = page.iter().any(|band: &&Band| band.kind == Kind::Row);
        if has_a_row && [&head[..], page, together, &foot].map(height).iter().sum::<i32>() > max_height {
            pages.push(Vec::from_iter(heading.filter(|_| band.kind == Kind::Row)));
        }
        heading = if band.kind == Kind::Heading { Some(band) } else { heading };
        pages.last_mut().expect("there is one from the start").push(band);
    }
    pages.into_iter().map(|page| [&head[..], &page, &foot].concat()).collect()
}

#[test]
fn every_page_has_the_frames_and_the_heading_of_its_first_row() {
    use Kind::*;

    let kinds = [Frame, Heading, Row, Row, Row, Heading, Row, Row, Frame].into_iter().zip(0..);
    let bands: Vec<_> = kinds.map(|(kind, number)| Band::new(kind, 10, number.to_string(), |_| ())).collect();
    let numbers = |page: Vec<&Band>| page.iter().map(|band| band.attribute.as_str()).collect::<String>();
    assert_eq!(Vec::from_iter(pages(&bands, 50).into_iter().map(numbers)), ["01238", "0148", "05678"]);
    assert_eq!(pages(&bands, 90).len(), 1);
}
