//! The figures and tables that `report --figures` saves, opened by programs that we did not write.

use std::fs;

use crate::outside;
use crate::support::{Folder, Ran, assert_says, number};

const MATRIX: &str = "run --kex X25519,X25519MLKEM768 --sig ECDSA-P256,ML-DSA-44 --samples 60 --out o";

fn names(folder: &Folder, inside: &str) -> Vec<String> {
    let names =
        fs::read_dir(folder.path(inside)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.collect()
}

/// The numbers that follow each `key="` in some XML.
fn attributes(xml: &str, key: &str) -> Vec<f64> {
    xml.split(&format!(" {key}=\"")).skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn at_one_columns_width_each_format_has_that_width_and_legible_text() {
    let (Some(pdftotext), folder) = (outside::program("pdftotext"), Folder::new()) else { return };
    let median = number(&folder.results(MATRIX)[3], "handshake_ms/median");
    folder.pqshake("report o --figures f --figure-width 84mm --figure-format svg,PDF --figure-format png").exits(0);
    let width_in = 84.0 / 25.4;

    let text = folder.read("f/time-by-level-1.svg");
    let svg = roxmltree::Document::parse(&text).unwrap();
    let drawn_in: f64 = svg.root_element().attribute("width").unwrap().trim_end_matches("in").parse().unwrap();
    assert!((drawn_in - width_in).abs() < 0.01, "{drawn_in}");
    assert!(svg.descendants().any(|node| node.text() == Some(&pqshake_results::units::figure(median))));

    let image = png::Decoder::new(fs::File::open(folder.path("f/time-by-level-1.png")).unwrap());
    let mut image = image.read_info().unwrap();
    let mut pixels = vec![0; image.output_buffer_size()];
    let dots = image.next_frame(&mut pixels).unwrap().width;
    assert!((f64::from(dots) / 600.0 - width_in).abs() < 0.01 && image.info().pixel_dims.unwrap().xppu == 23_622);
    let (text_colour, vermilion) = ([0x22, 0x22, 0x22, 0xff], [0xd5, 0x5e, 0x00, 0xff]);
    assert!([text_colour, vermilion].iter().all(|colour| pixels.chunks(4).any(|pixel| pixel == colour)));

    for name in names(&folder, "f").iter().filter(|name| name.ends_with(".pdf")) {
        let words = Ran::of(&mut folder.command(pdftotext, &format!("-bbox f/{name} -"))).exits(0).out;
        let page_pt = attributes(&words, "width")[0];
        assert!((page_pt / 72.0 - width_in).abs() < 0.01, "{name}: {page_pt}");
        let [left, right, top, bottom] = ["xMin", "xMax", "yMin", "yMax"].map(|key| attributes(&words, key));
        assert!(
            left.len() > 10 && left.iter().all(|&x| x >= 0.0) && right.iter().all(|&x| x <= page_pt),
            "{name}: {words}"
        );
        let sizes = (0..left.len()).map(|word| (bottom[word] - top[word]).max(right[word] - left[word]));
        assert!(sizes.fold(f64::MAX, f64::min) > 7.9, "{name}: {words}");
        assert_says(&words, "X25519MLKEM768");
    }
}

#[test]
fn the_latex_compiles_with_every_figure_and_table_whatever_they_are_named() {
    let ([Some(pdflatex), Some(pdftotext)], folder) = (["pdflatex", "pdftotext"].map(outside::program), Folder::new())
    else {
        return;
    };
    folder.results(MATRIX);
    folder.results("run --kex X25519,X25519MLKEM768 --rtt 2ms,4ms --samples 6 --out far");
    folder.results("load --server builtin --kex X25519 --duration 600ms --objective p99:1s --out load");
    folder.results("primitives Kyber-768 --impl portable,optimized --samples 60 --out alone");
    folder.copy_with_hostile_names("o", "odd");
    let said = folder.pqshake("report odd far load alone --details --figures f --figure-format pdf").exits(0).err;
    let mut compile = folder.command(pdflatex, "-interaction=nonstopmode -halt-on-error -no-shell-escape report.tex");
    Ran::of(compile.current_dir(folder.path("f"))).exits(0);

    let text = Ran::of(&mut folder.command(pdftotext, "f/report.pdf -")).exits(0).out;
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    let count = |kind: &str| (1..).take_while(|number| text.contains(&format!("{kind} {number}:"))).count();
    assert_says(said, &format!("{} figures and {} tables", count("Figure"), count("Table")));
    assert_says(&text, "<script>console.log(1)</script>");
    assert_says(&text, "\\input{x}%$");
}

#[test]
fn a_figure_that_is_taller_than_a_page_goes_on_in_further_files_with_every_row_once() {
    let folder = Folder::new();
    folder.results("run --kex X25519,X448,P-256,P-384,ML-KEM-512,ML-KEM-768 --sig ECDSA-P256,Ed25519,Ed448,ML-DSA-44,ML-DSA-65 --samples 1 --out o");
    folder.pqshake("report o --figures narrow --figure-width 3in").exits(0);
    folder.pqshake("report o --figures whole").exits(0);
    let rows = |file| folder.read(file).matches("data-one").count();
    assert_eq!(rows("whole/time-by-level-1.svg"), 30);
    assert_eq!(rows("narrow/time-by-level-1.svg") + rows("narrow/time-by-level-1-part-2.svg"), 30);
    assert!(names(&folder, "whole").iter().all(|name| !name.contains("part") && !name.ends_with(".pdf")));
}

#[test]
fn columns_are_chosen_by_name_from_any_table_for_the_terminal_and_for_latex() {
    let folder = Folder::new();
    let ticket = number(&folder.results(MATRIX)[0], "ticket_bytes");
    let printed =
        folder.pqshake("report o --columns ticket-b,Median_MS --columns median-ms-ci --figures f").exits(0).out;
    assert_says(&printed, "key exchange signature ticket B ms 95% CI");
    let table = folder.read("f/table-1.tex");
    let first_row: Vec<_> = table.lines().find(|line| line.starts_with("X25519 &")).unwrap().split(" & ").collect();
    assert_eq!(first_row[..3], ["X25519", "ECDSA-P256", &ticket.to_string()]);
    assert!(!table.contains("baseline") && !folder.path("f/table-2.tex").exists());
}

#[test]
fn a_wrong_width_format_or_column_is_refused_before_anything_is_written() {
    let folder = Folder::new();
    folder.results(MATRIX);
    for (flags, message) in [
        ("--figures f --figure-width 3.3", "needs a unit, as in 3.3in"),
        ("--figures f --figure-width 1in", "must be from 2.5in"),
        ("--figures f --figure-format eps", "unknown figure format"),
        ("--figure-format pdf", "--figures"),
        ("--figures f --columns latency", "no column \"latency\"; they have median-ms, vs-baseline, vs-baseline-ci,"),
        ("--figures f --columns 2", "For the width of a figure, give --figure-width."),
        ("--columns signature", "the names of the rows are always shown"),
        ("--columns median-ms --format csv", "JSON and CSV always have every field"),
    ] {
        assert_says(folder.refusal(&format!("report o {flags}")), message);
    }
    assert!(!folder.path("f").exists());
}
