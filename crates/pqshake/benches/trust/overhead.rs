//! pqshake's time for a handshake in memory, against a loop that only calls the same library.

use pqshake_analysis::stats::{Round, compare, median};
use pqshake_catalogue::Catalogue;

use crate::bare::LOOPS;
use crate::support::{Folder, number};

const TURNS: u32 = 60;
const SAMPLES: usize = 200;

pub fn against_a_bare_loop() {
    println!("Handshake time in memory over that of a bare loop, in {TURNS} alternating turns (target: 1.05)");
    let catalogue = Catalogue::builtin();
    for (stack, prepare) in LOOPS {
        for (kex, sig) in [("X25519", "ECDSA-P256"), ("X25519MLKEM768", "ML-DSA-65")] {
            let folder = Folder::new();
            folder.pqshake(&format!("certs new --sig {sig} --out .")).exits(0);
            let handshake = prepare(&folder, catalogue.kex(kex).unwrap(), catalogue.sig(sig).unwrap());
            let words = format!("run --stack {stack} --kex {kex} --sig {sig} --network memory --samples {SAMPLES}");
            let (mut bare, mut measured) = (Vec::new(), Vec::new());
            for turn in 0..TURNS {
                let round = |ms| Round { number: turn, repeat: 0, values: vec![ms] };
                bare.push(round(median((0..SAMPLES).map(|_| handshake().as_secs_f64() * 1e3)).unwrap()));
                measured.push(round(number(&folder.results(&words)[0], "handshake_ms/median")));
            }
            let compared = compare(&measured, &bare).unwrap();
            println!("  {stack}, {kex} + {sig}: {:.3}, interval {:.3?}", compared.ratio, compared.ratio_ci.unwrap());
        }
    }
}
