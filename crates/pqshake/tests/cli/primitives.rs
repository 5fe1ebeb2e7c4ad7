//! `primitives` and `timing`.

use crate::support::{Folder, assert_says, number, numbers, results};

#[test]
fn each_operation_gets_its_calls_and_its_figures_fit_together() {
    let results = results("primitives x25519 --sig falcon512 --samples 40");
    let names =
        results.iter().map(|result| format!("{} {}", result["algorithm"], result["operation"]).replace('"', ""));
    assert_eq!(
        names.collect::<Vec<_>>().join(", "),
        "X25519 keygen, X25519 encapsulate, X25519 decapsulate, Falcon-512 keygen, Falcon-512 sign, Falcon-512 verify"
    );
    for result in &results {
        let ranks = ["min", "p25", "median", "p75", "max"].map(|rank| number(&result["time_us"], rank));
        assert!(ranks.is_sorted() && ranks[0] > 0.0 && number(result, "samples") <= 40.0, "{result}");
        assert!((number(result, "operations_per_s") * number(result, "time_us/mean") / 1e6 - 1.0).abs() < 1e-9);
        assert_eq!(result["cycles"].is_null(), result["cycle_counter"].is_null());
    }
    let means = numbers(&results, "time_us/mean");
    for (result, operations) in [(&results[0], &means[..3]), (&results[3], &means[4..])] {
        assert!((number(result, "exchanges_per_s") * operations.iter().sum::<f64>() / 1e6 - 1.0).abs() < 1e-9);
    }
    assert_eq!(numbers(&results, "sizes/public_key_bytes"), [32.0, 32.0, 32.0, 897.0, 897.0, 897.0]);
}

#[test]
fn each_implementation_is_named_and_code_that_is_the_same_is_timed_once() {
    let results = results("primitives Kyber-512 NewHope-512 --impl portable,optimized --samples 20");
    let (kyber, newhope) = results.split_at(results.len() - 3);
    assert_eq!(
        (&kyber[0]["implementation"], &kyber[0]["optimized"]),
        (&"pqcrypto-kyber portable".into(), &false.into())
    );
    assert_eq!(newhope[0]["operation"], "keygen");
    assert!(kyber.iter().all(|result| result["algorithm"] == "Kyber-512"));
    assert!(kyber[3..].iter().all(|result| result["optimized"] == true && number(result, "speedup/ratio") > 0.0));
}

#[test]
fn primitives_are_stored_and_read_back() {
    let folder = Folder::new();
    let measured = folder.results("primitives Saber --samples 20 --out o");
    assert_eq!(folder.results("primitives --resume --out o"), measured);
    let stored = pqshake::read(folder.path("o")).unwrap().to_json();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&stored).unwrap()["results"], serde_json::json!(measured));
    assert_says(folder.refusal("primitives Saber --out o"), "already");
}

#[test]
fn a_broken_algorithm_is_marked_wherever_it_appears() {
    let folder = Folder::new();
    for words in [
        "list algorithms",
        "run --kex p256_sikep434 --samples 1",
        "run --kex SIDH-p434 --dry-run",
        "explain --kex SIKE-p434",
        "primitives SIDH-p434 --samples 1",
        "timing SIKE-p434 --samples 8",
    ] {
        for format in ["table", "markdown", "csv", "json"] {
            assert_says(folder.pqshake(&format!("{words} --format {format}")).exits(0).out, "broken");
        }
    }
}

#[test]
fn timing_gives_its_statistic_and_its_count_and_never_promises_constant_time() {
    let folder = Folder::new();
    let results = folder.results("timing Kyber-512 Dilithium2 --samples 2000 --budget 5min --out o");
    assert_eq!(numbers(&results, "samples"), [2000.0; 3]);
    assert!(numbers(&results, "t").iter().all(|t| t.is_finite()));
    assert!(results[0]["varies_by_design"].is_null());
    assert_says(&results[2]["varies_by_design"], "until one passes");
    let page = folder.pqshake("timing --resume --out o").exits(0).out;
    assert_says(&page, "its time varies by design");
    assert!(!page.to_lowercase().contains("constant"), "{page}");
    assert_eq!(folder.results("timing Kyber-512 --samples 100")[0]["verdict"], "inconclusive");
}

#[test]
fn a_wrong_name_is_refused_with_the_nearest() {
    let folder = Folder::new();
    assert_says(folder.refusal("primitives kyber786"), "did you mean Kyber-768?");
    assert_says(folder.refusal("primitives Saber --impl optimised"), "did you mean optimized?");
    assert_says(folder.refusal("timing"), "ALG");
}
