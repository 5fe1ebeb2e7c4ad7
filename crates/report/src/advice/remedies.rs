//! The ways to make a configuration cheaper that the results support.

use pqshake_analysis::summary::CellResult;
use pqshake_results::units::{count, figure, plural};
use pqshake_results::{Cell, ChainSpec, Handshake, Network, Status, Validation};

use super::configuration::Configuration;
use crate::conditions::path;

/// `kin` are the configurations with the same key exchange and leaf, itself among them.
pub(super) fn of(own: &Configuration, kin: &[&Configuration]) -> Vec<String> {
    let weight = |cell: &CellResult| (cell.axes.network.emulated, cell.round_trips, median(cell).map(f64::to_bits));
    let Some((run, worst)) = own.judged().into_iter().max_by_key(|(_, cell)| weight(cell)) else { return Vec::new() };
    // Cells of the same run that differ only in what `undo` puts back, and are the better for it.
    let better = |undo: &dyn Fn(&mut Cell)| {
        let all = kin
            .iter()
            .flat_map(|other| &other.cells)
            .filter(|(other_run, cell)| *other_run == run && cell.status == Status::Ok);
        let is_twin = |other: &&CellResult| {
            let mut cell = Cell { step: worst.cell.step.clone(), standing: worst.cell.standing, ..other.cell.clone() };
            undo(&mut cell);
            cell == worst.cell && is_better(other, worst)
        };
        let is_sound = |other: &&CellResult| other.cell.standing <= worst.cell.standing;
        all.map(|(_, cell)| *cell).filter(is_twin).filter(is_sound).min_by_key(|cell| weight(cell))
    };
    let gain = |other: &CellResult| {
        let ms = |cell| median(cell).map(figure).unwrap_or_default();
        let trips = other.round_trips.filter(|_| other.round_trips < worst.round_trips);
        let trips = trips.map(|trips| format!("{} and ", plural(trips.into(), "round trip"))).unwrap_or_default();
        format!("takes {trips}{} ms in place of {} ms on {}", ms(other), ms(worst), path(&worst.cell))
    };
    let window = |cell: &Cell| cell.network.path().map(|path| path.initcwnd_segments);
    let usual_window = |cell: &mut Cell| {
        if let (Network::Emulated { path, .. }, Some(segments)) = (&mut cell.network, window(&worst.cell)) {
            path.initcwnd_segments = segments;
        }
    };

    let mut remedies = Vec::new();
    let resumed = better(&|cell| {
        cell.handshake = if cell.handshake == Handshake::Resumed { Handshake::Full } else { cell.handshake }
    });
    remedies.extend(resumed.map(|other| format!("a resumed handshake {}", gain(other))));
    let with_a_token = better(&|cell| cell.validation = worst.cell.validation)
        .filter(|other| other.cell.validation == Validation::Token);
    remedies
        .extend(with_a_token.map(|other| format!("with an address token from an earlier visit, it {}", gain(other))));
    let predicted = worst.predicted.as_ref().filter(|own| own.round_trips > worst.axes.transport.least_round_trips());
    match (better(&usual_window).filter(|other| other.round_trips < worst.round_trips), predicted) {
        (Some(other), _) => {
            remedies.push(format!("an initial window of {} {}", window(&other.cell).unwrap_or_default(), gain(other)))
        }
        (None, Some(predicted)) => remedies.extend(predicted.saving_initcwnd_segments.map(|segments| {
            let flight = count(predicted.flight_bytes);
            format!(
                "predicted, not measured: an initial window of {segments} saves a round trip for its flight of {flight} B"
            )
        })),
        (None, None) => {}
    }
    let other_chain = better(&|cell| cell.chain = worst.cell.chain.clone());
    remedies
        .extend(other_chain.map(|other| format!("{} {}", chain(&other.cell.chain, &worst.cell.chain), gain(other))));
    remedies
}

fn median(cell: &CellResult) -> Option<f64> {
    cell.handshake_ms.as_ref()?.median
}

/// By a round trip, or by more than both intervals.
fn is_better(cell: &CellResult, than: &CellResult) -> bool {
    let ci = |cell: &CellResult| cell.handshake_ms.as_ref()?.ci;
    cell.round_trips.zip(than.round_trips).is_some_and(|(own, other)| own < other)
        || ci(cell).zip(ci(than)).is_some_and(|(own, other)| own[1] < other[0])
}

fn chain(chain: &ChainSpec, than: &ChainSpec) -> String {
    let issuers = &chain.tiers[1.min(chain.tiers.len())..];
    let depth = plural(chain.intermediates as u64, "intermediate");
    match issuers.iter().any(|issuer| !than.tiers.contains(issuer)) {
        true => format!("a mixed chain with {depth}, under {},", issuers.join("/")),
        false => format!("a shorter chain, with {depth} and {},", plural(chain.scts as u64, "stamp")),
    }
}
