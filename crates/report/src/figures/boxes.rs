//! Box plots of handshake time, by signature, by key exchange and by level.

use pqshake_analysis::group::grouped;
use pqshake_analysis::stats::Distribution;
use pqshake_analysis::summary::{CellResult, Milestone};
use pqshake_results::axes::{kex_label, pair_label};
use pqshake_results::units::figure;
use serde_json::json;

use super::figure::{Figure, MAX_OF_A_KIND, MAX_ROWS, titled};
use super::views::{Item, names};
use crate::chart::{Chart, Mark, Row, RowPlot, Scale, Shape};

const CAPTION: &str = "A box spans the quartiles, with the median as a line and a figure. Whiskers reach from the fastest \
                       sample to p95, where there are enough samples for one.";

type Cell<'a> = Item<'a, CellResult>;

/// The name of the time that a result is judged by.
pub(super) fn time_name(result: &CellResult) -> &'static str {
    match result.milestone() {
        Milestone::FirstByte => "Time to the first byte",
        Milestone::Handshake => "Handshake time",
    }
}

/// The box plots of each scenario.
pub(super) fn of(cells: &[Cell]) -> Vec<Figure> {
    let mut views = grouped(cells, Cell::scenario);
    if views.len() > MAX_OF_A_KIND {
        views.sort_by_key(|view| std::cmp::Reverse(view.len()));
    }
    let mut figures = Vec::new();
    for view in &views {
        let mut sorted = view.clone();
        sorted.sort_by_key(level);
        let by_level = |cell: &Cell| level(cell).map_or("Unknown level".into(), |level| format!("Level {level}"));
        figures.extend(draw("level", &sorted, by_level, |cell| pair_label(cell.cell())));
    }
    let [by_kex, by_sig]: [fn(&Cell) -> String; 2] = [|cell| kex_label(cell.cell()), |cell| cell.cell().sig.clone()];
    for (axis, held, varied) in [("signature", by_kex, by_sig), ("key exchange", by_sig, by_kex)] {
        for view in &views {
            let mut groups = grouped(view, held);
            groups.retain(|group| group.iter().any(|cell| varied(cell) != varied(&group[0])));
            figures.extend(draw(axis, &groups.concat(), |cell| format!("With {}", held(cell)), varied));
        }
    }
    figures
}

/// The NIST security level of the cell's weaker algorithm.
fn level(cell: &Cell) -> Option<u8> {
    let of = |name| Some(cell.source.plan().algorithms.algorithm_named(name)?.about().level);
    Some(of(&cell.cell().kex)?.min(of(&cell.cell().sig)?))
}

fn draw(axis: &str, cells: &[Cell], group: impl Fn(&Cell) -> String, label: impl Fn(&Cell) -> String) -> Vec<Figure> {
    let figure = |cells: &[Cell]| {
        let (names, what) = (names(cells, |_| ()), time_name(cells[0].result));
        let (mut rows, mut data) = (Vec::new(), Vec::new());
        for (index, cell) in cells.iter().enumerate() {
            let Some((times, median)) = cell.result.judged_ms().and_then(|times| Some((times, times.median?))) else {
                continue;
            };
            let mut marks = vec![Mark::Whisker([times.min, times.p95.or(times.p75).unwrap_or(median)])];
            let style = cell.key(Shape::Block).1;
            marks.push(Mark::Bar([times.p25.unwrap_or(median), times.p75.unwrap_or(median)], style));
            marks.push(Mark::Tick(median));
            let Distribution { min, p25, p75, p95, .. } = times;
            let figures = json!({"group": group(cell), "min_ms": min, "p25_ms": p25, "median_ms": median, "p75_ms": p75, "p95_ms": p95});
            data.push(cell.record(&names.full(index), figures));
            rows.push(Row {
                group: group(cell),
                label: names.after(&label(cell), index),
                marks,
                value: figure(median),
            });
        }
        let plot = RowPlot { axis: format!("{what} in ms"), scale: Scale::Fitting, rows, guides: Vec::new() };
        let chart = Chart::new(plot, cells.iter().map(|cell| cell.key(Shape::Block)));
        let name = format!("time-by-{}", axis.replace(' ', "-"));
        (!data.is_empty())
            .then(|| Figure::new(&name, titled(&format!("{what} by {axis}"), &names.common), CAPTION, chart, data))
    };
    cells.chunks(MAX_ROWS).filter_map(figure).collect()
}
