//! Shows how far pqshake's figures can be trusted. `cargo bench --bench trust -- NAME...` picks parts.

mod assess;
mod bare;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/cli/builds.rs"]
mod builds;
mod cold_build;
mod earlier_build;
mod gate;
mod generator;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/cli/har.rs"]
mod har;
mod intervals;
mod matrix;
mod networks;
mod overhead;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/algorithms/pipes.rs"]
mod pipes;
mod primitives;
#[path = "../../tests/cli/random_cells.rs"]
mod random_cells;
mod reports;
mod scaling;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/cli/servers.rs"]
mod servers;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/cli/support.rs"]
mod support;

const PARTS: &[(&str, fn())] = &[
    ("intervals", intervals::identical_cells),
    ("drift", intervals::drift),
    ("overhead", overhead::against_a_bare_loop),
    ("scaling", scaling::tenfold),
    ("matrix", matrix::time_and_agreement),
    ("build", cold_build::against_the_release),
    ("frodo", primitives::frodo_against_liboqs),
    ("simd", primitives::simd_against_portable),
    ("primitives", primitives::against_bare_loops),
    ("loss", networks::published_loss_table),
    ("jitter", networks::jitter),
    ("predictions", networks::predictions),
    ("overlap", networks::overlap),
    ("assess", assess::time_and_precision),
    ("audiences", assess::audiences),
    ("chromium", assess::against_chromium),
    ("generator", generator::against_the_fastest_peer),
    ("clients", generator::against_s_time_and_wrk),
    ("shares", generator::server_with_reused_shares),
    ("server", generator::builtin_against_nginx),
    ("earlier", earlier_build::side_by_side),
    ("gate", gate::inside_one_run),
    ("compare", gate::between_runs),
    ("counts", gate::counts),
    ("report", reports::large),
];

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [first, command] = &words[..]
        && first == scaling::CHILD
    {
        return scaling::measure_here(command);
    }
    let chosen = words.iter().map(|word| pqshake_catalogue::choose("part", word, PARTS.iter().copied()));
    let mut parts = chosen.collect::<Result<Vec<_>, _>>().unwrap_or_else(|error| panic!("{error}"));
    if parts.is_empty() {
        parts.extend(PARTS.iter().map(|(_, part)| part));
    }
    parts.into_iter().for_each(|part| part());
}
