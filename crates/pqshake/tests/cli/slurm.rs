//! Job arrays and tasks under a real Slurm.

use crate::cluster::Cluster;
use crate::outside;
use crate::servers::Server;
use crate::support::{Folder, assert_says, number, numbers, rows, wait_until};

const CELLS: &str = "--kex X25519,X25519MLKEM768,ML-KEM-1024 --sig Ed25519,ML-DSA-44 --handshake full,resumed";
const FIELDS: [&str; 7] = ["kex", "sig", "handshake", "status", "bytes/client", "bytes/server", "vs_baseline/cell"];

#[test]
fn a_job_array_gives_the_cells_and_bytes_of_one_run_and_a_killed_task_is_resumed() {
    let Some(daemons) = outside::slurm() else { return };
    let (cluster, folder) = (Cluster::start(&daemons), Folder::new());
    let job = cluster.submit(&folder, "--array=10-14:2", &format!("run {CELLS} --samples 6"));
    cluster.wait();
    let merged = folder.pqshake(&format!("report pqshake-results/slurm-{job} --format json")).exits(0);
    assert!(!merged.err.contains("warning"), "{}", merged.err);
    assert_eq!(rows(&merged.results(), &FIELDS), rows(&folder.results(&format!("run {CELLS} --samples 6")), &FIELDS));

    // A path of 200 ms makes the second task last until it is killed.
    let words = "run --kex X25519,P-256,ML-KEM-512 --rtt 200ms --sequential --requests 0 --samples 10 --out slow";
    let job = cluster.submit(&folder, "--array=1-2", words);
    let stored = || pqshake_results::read(&folder.path("slow/shard-2-of-2"));
    wait_until(|| stored().is_ok());
    wait_until(|| stored().is_ok_and(|run| run.rounds > 0));
    cluster.ask(&folder, "scancel", &format!("{job}_2"));
    cluster.wait();
    assert_says(folder.pqshake("report slow").exits(0).err, "slow has not completed shard 2 of 2");
    cluster.submit(&folder, "--array=1-2", &format!("{words} --resume"));
    cluster.wait();
    assert_eq!(numbers(&folder.results("report slow"), "samples"), [20.0, 10.0, 10.0]);
}

#[test]
fn two_load_tasks_share_one_rate_and_sum_to_nginxs_own_count() {
    let (Some(daemons), Some(web)) = (outside::slurm(), outside::web()) else { return };
    let (cluster, nginx) = (Cluster::start(&daemons), Server::nginx(&web, "access_log access.log tls;"));
    let words = format!("load {} --rate 100 --duration 3s --timeout 1min --out both", nginx.url(""));
    cluster.submit(&nginx.folder, "--ntasks=2", &words);
    cluster.wait();
    let [one, two, both] = ["both/task-1-of-2", "both/task-2-of-2", "both"]
        .map(|folder| nginx.folder.results(&format!("report {folder}")).remove(0));
    assert_eq!(numbers(&[one, two, both.clone()], "offered_per_s"), [50.0, 50.0, 100.0]);
    assert_eq!(nginx.folder.read("access.log").lines().count(), 300);
    assert_eq!(number(&both, "handshakes"), 300.0);
}
