//! Tests of the figures, verdicts and actions of an assessment, on steps that are built in memory.

use std::sync::Arc;

use pqshake_results::{
    Audience, AudiencePath, Cause, EndStatus, LoadModel, LoadPhase, Message, Network, Run, Side, Sides, SiteFinding,
};

use super::*;
use crate::advice::Verdict;
use crate::fixtures::{self, assert_says, classical, hybrid, load_test, overflow, phase, planned, steady};

/// The cell with an audience of which three fifths are 20 ms away, and the others 200 ms.
fn visited(cell: Cell, initcwnd_segments: u32) -> Cell {
    let paths =
        [(20.0, 3.0), (200.0, 2.0)].map(|(rtt_ms, share)| AudiencePath { rtt_ms, share, ..AudiencePath::default() });
    let audience = Audience::new("mix".into(), paths.into()).map(Arc::new);
    let path = pqshake_results::PathSpec { audience, initcwnd_segments, ..Default::default() };
    Cell { network: Network::Emulated { name: "mix".into(), path }, ..cell }
}

fn ml_dsa() -> Cell {
    fixtures::cell("X25519MLKEM768", "ML-DSA-44")
}

/// The steps of an assessment. The nth pair of algorithms takes n ms of a server's CPU time.
fn steps(visitors: Run, findings: Vec<SiteFinding>) -> Vec<Source> {
    let mut servers = load_test(&[classical(), hybrid(), ml_dsa()]);
    for (data, ms) in servers.cells.iter_mut().zip([2, 4, 6]) {
        data.slices = phase(LoadPhase::Main, LoadModel::Connections(1), [100, 0], ms);
    }
    let step = |(mut run, name): (Run, &str)| {
        let site = Site { findings: findings.clone(), ..Site::default() };
        (run.header.plan.step, run.header.plan.site) = (Some(name.into()), Some(site));
        Source::new(format!("out/{name}").into(), run)
    };
    [(visitors, Site::VISITORS_STEP), (servers, Site::SERVERS_STEP)].map(step).into()
}

/// Today's set-up, the hybrid, and ML-DSA-44, which takes an extra round trip unless its window is raised.
fn measured() -> Run {
    let cells = [(classical(), 10, 40.0), (hybrid(), 10, 41.0), (ml_dsa(), 10, 62.0), (ml_dsa(), 20, 43.0)];
    let mut run = steady(&cells.map(|(cell, initcwnd, ms)| (visited(cell, initcwnd), ms)));
    overflow(&mut run, 2);
    let certificate =
        Message { sender: Side::Server, name: String::new(), bytes: 17_000, parts: Vec::new(), saved_bytes: None };
    run.cells[2].trial.as_mut().unwrap().messages.push(certificate);
    run
}

#[test]
fn each_option_is_compared_with_today_and_a_remedy_has_the_cores_of_its_algorithms() {
    let steps = steps(measured(), Vec::new());
    let options = Assessment::of(&steps).unwrap().options;
    let row = |option: &SiteOption| {
        let (added, pays) = (option.added_ms.p75.unwrap().value, option.extra_round_trip_percent.unwrap());
        format!("{}: {added} ms, {pays}%, {:.0} cores, {}", option.option, option.cores.unwrap(), option.verdict)
    };
    let expected = [
        "today: 0 ms, 0%, 10 cores, fail",
        "hybrid key exchange: 1 ms, 0%, 20 cores, pass",
        "ML-DSA-44 certificates: 22 ms, 100%, 30 cores, fail",
        "ML-DSA-44, initcwnd 20: 3 ms, 0%, 30 cores, fail",
    ];
    assert_eq!(Vec::from_iter(options.iter().map(row)), expected);
    assert_eq!(options[2].reasons, ["Firefox does not accept it", "100% of handshakes take an extra round trip"]);
    assert_eq!(options[2].egress_bytes_per_month, Some(17_000 * 10_000 * 30 * 86_400));
    assert_eq!(options[1].added_ms.p95, None, "twelve samples give no p95");
}

#[test]
fn the_hybrid_is_for_now_and_certificates_are_for_later_and_a_server_without_tls_1_3_gets_a_line_for_that() {
    let steps = steps(measured(), vec![SiteFinding::OnlyTls12]);
    let assessment = Assessment::of(&steps).unwrap();
    assert!(matches!(assessment.now(), Some(Action::Deploy(option)) if option.option == "hybrid key exchange"));
    let (smallest, remedied) = assessment.later().unwrap();
    assert_eq!((&*smallest.sig, &remedied.unwrap().remedies[..]), ("ML-DSA-44", &[Change::Initcwnd(20)][..]));
    let lines = assessment.config_lines().unwrap().nginx;
    assert_eq!(
        lines,
        ["ssl_ecdh_curve X25519MLKEM768/x25519:secp256r1:secp384r1:secp521r1;", "ssl_protocols TLSv1.2 TLSv1.3;"]
    );
}

#[test]
fn an_option_whose_handshakes_failed_has_no_figures_and_does_not_pass() {
    let mut run = measured();
    fixtures::fail(&mut run, 1, 8, Cause::Timeout);
    let steps = steps(run, Vec::new());
    let option = &Assessment::of(&steps).unwrap().options[1];
    assert_eq!((option.verdict, option.added_ms.p50), (Verdict::Unknown, None));
    assert_says(&option.reasons[0], "it was not measured: 8 of 12 attempts failed");
}

#[test]
fn without_emulated_paths_the_model_gives_the_percentiles_of_the_weighted_mix() {
    let resuming = |cell| Cell { resumed_percent: Some(25.0), ..visited(cell, 10) };
    let mut run = planned(&[classical(), ml_dsa()].map(resuming));
    for (index, round_trips) in [2, 3].into_iter().enumerate() {
        overflow(&mut run, index);
        let trial = run.cells[index].trial.as_mut().unwrap();
        (trial.predicted.round_trips, trial.resumed_bytes) = (round_trips, Some(Sides::default()));
        run.cells[index].end_status = Some(EndStatus::unsupported("no namespaces"));
    }
    let steps = steps(run, Vec::new());
    let assessment = Assessment::of(&steps).unwrap();
    let option = &assessment.options[1];
    assert_eq!((assessment.why_predicted, option.extra_round_trip_percent), (Some("no namespaces"), Some(75.0)));
    assert_eq!(option.handshake_ms, Percentiles { p50: Some(60.0), p75: Some(600.0), p95: Some(600.0) });
    assert_eq!(option.added_ms.p75, Some(Estimated { value: 200.0, ci: None }));
}

#[test]
fn other_runs_and_single_steps_are_no_assessment() {
    assert!(Assessment::of(&[fixtures::source(measured())]).is_none());
    assert!(Assessment::of(&steps(measured(), Vec::new())[..1]).is_none());
}
