//! Cost against bytes, with the best trade-offs marked.

use pqshake_analysis::summary::CellResult;
use pqshake_catalogue::StandardisationStatus;
use serde_json::json;

use super::views::{Palette, grouped};
use super::{Figure, Item, names, titled};
use crate::chart::{Chart, Colour, Ink, Lines, Scale, Series};

const MIN_CELLS: usize = 3;
const MAX_NAMED: usize = 16;

const CAPTION: &str = "Named are the best trade-offs: no other cell with the same protection takes both fewer bytes and less \
                       CPU. Broken and retired algorithms are never among them.";

pub(super) fn of(cells: &[Item<CellResult>], palette: &Palette) -> Vec<Figure> {
    // On an emulated path CPU times include cold caches, so such cells serve only if there are no others.
    let any_local = cells.iter().any(|cell| !cell.result.axes.network.emulated);
    let usable = |cell: &Item<CellResult>| place(cell).is_some() && cell.result.axes.network.emulated != any_local;
    let cells: Vec<_> = cells.iter().copied().filter(usable).collect();
    let views = grouped(&cells, |cell| (cell.setting(), &cell.source.label));
    let several = cells.iter().any(|cell| cell.source.label != cells[0].source.label);
    views.iter().filter(|view| view.len() >= MIN_CELLS).map(|view| draw(view, palette, several)).collect()
}

fn place(cell: &Item<CellResult>) -> Option<[f64; 2]> {
    let cpu = cell.result.cpu_us?;
    Some([cell.result.bytes?.total() as f64, cpu.client? + cpu.server?])
}

fn draw(cells: &[Item<CellResult>], palette: &Palette, names_machine: bool) -> Figure {
    let places: Vec<_> = cells.iter().filter_map(place).collect();
    let rivals: Vec<_> = cells
        .iter()
        .map(|cell| (cell.cell().standing < StandardisationStatus::Retired).then(|| cell.protection()))
        .collect();
    let is_best = |own: usize| {
        let beats =
            |other: usize| places[other] != places[own] && (0..2).all(|axis| places[other][axis] <= places[own][axis]);
        rivals[own].is_some() && !(0..cells.len()).any(|other| rivals[other] == rivals[own] && beats(other))
    };
    let (best, others): (Vec<_>, Vec<_>) = (0..cells.len()).partition(|&index| is_best(index));
    let (names, inks) = (names(cells, |_| ()), palette.lines(&Vec::from_iter(best.iter().map(|&index| cells[index]))));
    let beaten = Colour::Pale.ink(Ink::FILLED);
    let mut series = vec![Series { ink: beaten, points: others.iter().map(|&index| (places[index], None)).collect() }];
    let mut keys = Vec::new();
    for (&index, ink) in best.iter().zip(inks) {
        let ink = Ink { line: None, ..ink };
        keys.extend((keys.len() < MAX_NAMED).then(|| (names.full(index), ink)));
        series.push(Series { ink, points: vec![(places[index], None)] });
    }
    keys.extend(others.first().map(|_| ("beaten on both".into(), beaten)));
    let record = |(index, cell): (usize, &Item<CellResult>)| {
        let [bytes, cpu_us] = places[index];
        cell.record(&names.full(index), json!({"bytes": bytes, "cpu_us": cpu_us, "is_best": best.contains(&index)}))
    };
    let axes =
        [("Handshake bytes, both ways".into(), Scale::Fitting), ("CPU of both sides in µs".into(), Scale::Fitting)];
    let machine = if names_machine { format!(", {}", cells[0].source.tag) } else { String::new() };
    let (title, data) =
        (titled("Cost against bytes", &names.common) + &machine, cells.iter().enumerate().map(record).collect());
    Figure::new("cost-by-bytes", title, CAPTION, Chart::new(Lines { axes, series }, keys), data)
}
