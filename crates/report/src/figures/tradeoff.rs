//! Cost against bytes, with the best trade-offs marked.

use pqshake_analysis::group::grouped;
use pqshake_analysis::summary::CellResult;
use pqshake_analysis::tradeoff::Candidate;
use serde_json::json;

use super::figure::{Figure, titled};
use super::views::{Item, Palette, names};
use crate::chart::{Chart, Colour, LinePlot, Scale, Series, Style};

const MIN_CELLS: usize = 3;
const MAX_NAMED: usize = 16;

const CAPTION: &str = "The best trade-offs are named: no other configuration with the same protection takes both fewer \
                       bytes and less CPU. Broken and retired algorithms are never among them.";

/// A scatter plot for each scenario and machine that has enough cells.
pub(super) fn of(cells: &[Item<CellResult>], palette: &Palette) -> Vec<Figure> {
    // On an emulated path CPU times include cold caches, so such cells serve only if there are no others.
    let any_local = cells.iter().any(|cell| !cell.result.is_emulated());
    let usable = |cell: &Item<CellResult>| candidate(cell).is_some() && cell.result.is_emulated() != any_local;
    let cells: Vec<_> = cells.iter().copied().filter(usable).collect();
    let views = grouped(&cells, |cell| (cell.scenario(), &cell.source.label));
    let several = cells.iter().any(|cell| cell.source.label != cells[0].source.label);
    views.iter().filter(|view| view.len() >= MIN_CELLS).map(|view| draw(view, palette, several)).collect()
}

fn candidate(cell: &Item<CellResult>) -> Option<Candidate> {
    Candidate::of(cell.result, &cell.source.plan().algorithms)
}

fn draw(cells: &[Item<CellResult>], palette: &Palette, names_machine: bool) -> Figure {
    let candidates: Vec<_> = cells.iter().filter_map(candidate).collect();
    let places: Vec<_> = candidates.iter().map(|candidate| candidate.costs).collect();
    let (best, others): (Vec<_>, Vec<_>) =
        (0..cells.len()).partition(|&index| candidates[index].is_best_of(&candidates));
    let (names, styles) =
        (names(cells, |_| ()), palette.lines(&Vec::from_iter(best.iter().map(|&index| cells[index]))));
    let beaten = Colour::Pale.with(Style::FILLED);
    let mut series =
        vec![Series { style: beaten, points: others.iter().map(|&index| (places[index], None)).collect() }];
    let mut keys = Vec::new();
    for (&index, style) in best.iter().zip(styles) {
        let style = Style { line: None, ..style };
        if keys.len() < MAX_NAMED {
            keys.push((names.full(index), style));
        }
        series.push(Series { style, points: vec![(places[index], None)] });
    }
    if !others.is_empty() {
        keys.push(("beaten on both bytes and CPU".into(), beaten));
    }
    let record = |(index, cell): (usize, &Item<CellResult>)| {
        let [bytes, cpu_us] = places[index];
        cell.record(&names.full(index), json!({"bytes": bytes, "cpu_us": cpu_us, "is_best": best.contains(&index)}))
    };
    let axes =
        [("Handshake bytes, both ways".into(), Scale::Fitting), ("CPU of both sides in µs".into(), Scale::Fitting)];
    let machine = if names_machine { format!(", {}", cells[0].source.tag) } else { String::new() };
    let (title, data) =
        (titled("Cost against bytes", &names.common) + &machine, cells.iter().enumerate().map(record).collect());
    Figure::new("cost-by-bytes", title, CAPTION, Chart::new(LinePlot { axes, series }, keys), data)
}
