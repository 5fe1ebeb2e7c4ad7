//! What a terminal shows without `--details`: the answer first, and all of it on one screen.

use crate::released::{fixtures, listed};
use crate::support::{Folder, assert_says, number};

/// The sentences of the answer, which is the first paragraph.
fn answer(printed: &str) -> Vec<String> {
    let first = format!("\n{}", printed.split("\n\n").next().unwrap());
    first.split("\n- ").skip(1).map(|sentence| Vec::from_iter(sentence.split_whitespace()).join(" ")).collect()
}

#[track_caller]
fn assert_fits_a_screen(printed: &str) {
    assert!((1..=5).contains(&answer(printed).len()) && printed.starts_with("- "), "{printed}");
    assert!(printed.lines().count() <= 47 && printed.lines().all(|line| line.chars().count() <= 100), "{printed}");
}

#[test]
fn every_kind_of_stored_result_begins_with_its_answer_and_fits_a_screen() {
    let folder = fixtures();
    let commands: Vec<_> =
        listed("commands.txt").into_iter().filter(|(_, words)| words.starts_with("report")).collect();
    assert!(commands.len() > 10);
    for (_, words) in commands {
        assert_fits_a_screen(&folder.pqshake(&words).exits(0).out);
    }
}

#[test]
fn a_run_of_many_rows_says_how_many_it_leaves_out_and_the_command_that_it_names_prints_them() {
    let (folder, sizes) = (Folder::new(), Vec::from_iter((1..=30).map(|size| format!("{size}B"))).join(","));
    let printed =
        folder.pqshake(&format!("run --kex X25519,X448 --upload {sizes} --samples 1 --out 'my run'")).exits(0).out;
    assert_fits_a_screen(&printed);
    let rows = |text: &str| text.lines().filter(|line| line.starts_with('X') && line.contains("ECDSA-P256 ")).count();
    assert_says(&printed, &format!("(the first {} of 60 rows)", rows(&printed)));
    assert_says(&printed, &format!("`pqshake report 'my run' --details` adds {} more rows", 60 - rows(&printed)));
    let whole = folder.pqshake("report 'my run' --details").exits(0).out;
    assert_eq!(rows(whole.split("\n== ").nth(1).unwrap()), 60);
}

#[test]
fn with_a_large_response_the_last_byte_leads_and_the_handshake_follows() {
    let folder = Folder::new();
    let results = folder.results("run --sig ECDSA-P256,ML-DSA-65 --rtt 20ms --response 200kB --samples 6 --out o");
    let sentences = answer(&folder.pqshake("report o").exits(0).out);
    let figure = |index: usize, path| pqshake_results::units::figure(number(&results[index], path).abs());
    assert_says(&sentences[0], &format!("takes a median of {} ms to the last byte", figure(0, "last_byte_ms/median")));
    assert_says(&sentences[1], &format!("{} ms", figure(1, "vs_baseline/last_byte_difference_ms")));
    assert_says(&sentences[2], "In the handshake alone");
    assert_says(&sentences[2], &format!("{} ms", figure(1, "vs_baseline/difference_ms")));
}

#[test]
fn a_flight_that_already_takes_an_extra_round_trip_has_no_bytes_to_spare() {
    let printed = Folder::new().pqshake("run --sig ML-DSA-44,ML-DSA-65 --rtt 20ms --samples 2").exits(0).out;
    let row = |sig: &str| printed.lines().rfind(|line| line.starts_with('X') && line.contains(sig)).unwrap().to_owned();
    assert!(!row("ML-DSA-44").contains("none") && row("ML-DSA-65").contains("none"), "{printed}");
}

#[test]
fn a_slow_baseline_is_named_as_slow_in_the_sentence_that_gives_its_time() {
    let printed = Folder::new().pqshake("run --kex HQC-128,X25519 --samples 6").exits(0).out;
    assert_says(&answer(&printed)[0], "HQC-128 ran on a slow implementation, which flatters the others");
}

#[test]
fn cores_have_headroom_and_an_interval_and_say_if_the_server_was_idle() {
    let folder = Folder::new();
    let result =
        &folder.results("load --server builtin --kex X25519 --rate 20 --duration 2s --headroom 20% --out o")[0];
    let [cores, low, high] =
        ["cores_needed", "cores_needed_ci/0", "cores_needed_ci/1"].map(|path| number(result, path));
    assert!((cores - number(result, "cpu_us/server") / 100.0 / 0.8).abs() < 1e-9 && low < cores && cores < high);
    let printed = folder.pqshake("report o").exits(0).out;
    let busy = number(result, "busy_percent/server");
    assert_says(
        &answer(&printed)[0],
        &format!("with 20% headroom, but that is scaled up from a server that was only {busy:.0}% busy"),
    );
    assert_says(&printed, "== pqshake serve on rustls");
}

#[test]
fn where_the_load_generator_limited_the_rate_the_table_compares_the_servers_cpu_time() {
    let folder = Folder::new();
    folder.results("load --server builtin --kex X25519,X25519MLKEM768 --duration 1s --out o");
    let main_table = |name: &str, [client_busy, server_busy]: [f64; 2]| {
        // One slice stalls, which moves both quotients away from the paired ratios.
        let mut stall = Some(100.0);
        folder.copy_run("o", name, |record| {
            if record["kind"] == "slice" {
                if record["cell"] == 1 && record["stretch"] == "main" && record["portion"] == "steady" {
                    record["wall_ns"] = ((number(record, "wall_ns") * stall.take().unwrap_or(1.0)) as u64).into();
                }
                for (side, busy) in [("client", client_busy), ("server", server_busy)] {
                    let available_ns = number(record, "wall_ns") * number(&record[side], "cores");
                    record[side]["cpu_ns"] = ((available_ns * busy) as u64).into();
                }
            }
        });
        folder.pqshake(&format!("report {name}")).exits(0).out.split("\n== ").nth(1).unwrap().to_owned()
    };
    let (by_client, by_server) = (main_table("client", [1.0, 0.6]), main_table("server", [0.6, 1.0]));
    assert!(by_client.contains("CPU vs") && !by_client.contains("vs baseline"), "{by_client}");
    assert!(by_server.contains("vs baseline") && !by_server.contains("CPU vs"), "{by_server}");
    assert_says(&folder.results("report client")[1]["warnings"], "dividing the server's CPU times");
    assert_says(&folder.results("report server")[1]["warnings"], "dividing the rates");
}
