//! Judges a server's chain by what browsers demand of it: signatures that they offer, and SCTs.

use pqshake_catalogue::{Kind, Scheme, Sig};
use pqshake_results::units::plural;
use pqshake_results::{Cell, ChainOrigin, Transport};

use crate::advice::check::Check;
use crate::advice::commands::network_flags;
use crate::advice::judge::Judge;

impl Judge<'_> {
    /// Chrome must offer each signature of the chain. Firefox offers the same classical ones, and no ML-DSA.
    pub fn browser_signatures(&self) -> Check {
        let names: Vec<&str> = match self.config.cell {
            Some(cell) => cell.chain.signatures.iter().map(String::as_str).collect(),
            None => self.config.sigs.clone(),
        };
        let is_quic = self.config.cell.is_some_and(|cell| cell.transport == Transport::Quic);
        let check = |name: &&str| {
            let Some(sig) = self.catalogues.iter().find_map(|catalogue| catalogue.sig(name).ok()) else {
                return Check::unknown(format!("the algorithm {name} is not known"), None);
            };
            let reason = match (is_offered(sig, is_quic), sig.about.kind) {
                (true, Kind::Classical) => format!("browsers accept {name}"),
                (true, _) => format!("Chrome accepts {name} on TCP, though Firefox does not"),
                (false, _) if is_offered(sig, false) => format!("browsers do not accept {name} on QUIC"),
                (false, _) => format!("Chrome does not accept {name}"),
            };
            Check::of(is_offered(sig, is_quic), reason)
        };
        let worst = Check::worst(names.iter().map(check));
        worst.unwrap_or_else(|| Check::unknown("it was not measured with a signature", self.run("")))
    }

    /// Requires so many SCTs. A chain with too few is not the one that would be deployed, so nothing measured of it can
    /// pass.
    pub fn scts(&self, needed: usize) -> Check {
        let Some(cell) = self.config.cell else {
            return Check::unknown(
                "it was not measured with a chain",
                self.run(&format!("--scts {needed} --network 4g")),
            );
        };
        if cell.chain.origin == ChainOrigin::Presented {
            let remedy = "save it with `pqshake probe --save-chain`, and measure that with `pqshake run --like`";
            return Check::unknown(format!("the SCTs of a target's chain are not counted; {remedy}"), None);
        }
        let has = format!("its certificate has {}", plural(cell.chain.scts as u64, "SCT"));
        if cell.chain.scts >= needed {
            return Check::of(true, has);
        }
        let reason = format!("{has} (signed certificate timestamps), and a public one has at least {needed}");
        let wanted = with_scts(cell, needed);
        if self.variants.iter().any(|other| other.is_of(&wanted)) {
            let check = Check::unknown(format!("{reason}, so go by the configuration that has them"), None);
            return Check { is_superseded: true, ..check };
        }
        let emulated = self.config.judged().into_iter().find(|(_, result)| result.is_emulated());
        let network = emulated.map_or("--network 4g".into(), |(_, result)| network_flags(&result.cell.network));
        Check::unknown(reason, self.config.variant(&Cell { server: None, ..wanted }).command("run", &network))
    }
}

fn is_offered(sig: &Sig, on_quic: bool) -> bool {
    Scheme::offered_by_chrome(on_quic).iter().any(|scheme| scheme.code_point == sig.about.code_point)
}

/// The cell with SCTs. None can be added to the user's own certificate, so that is rebuilt as by `--like`.
fn with_scts(cell: &Cell, scts: usize) -> Cell {
    let mut cell = cell.clone();
    cell.chain.scts = scts;
    if let ChainOrigin::Own { cert, ca, sha256, .. } = cell.chain.origin.clone() {
        cell.chain.origin = ChainOrigin::Like { files: [cert, ca].concat(), sha256 };
    }
    cell
}
