//! Prints the median handshake time of each configuration in the output folders that are named as arguments.
//!
//! It needs only the library, so it builds with `default-features = false` and no C compiler.

fn main() -> Result<(), pqshake::Error> {
    for folder in std::env::args().skip(1) {
        let results = pqshake::read(&folder)?;
        println!("{folder}: {} bytes of JSON", results.to_json().len());
        for cell in results.cells() {
            let time = cell.handshake_ms.map_or(cell.status.into(), |median| format!("{:.2} ms", median.value));
            println!("  {} + {} on {}: {time}", cell.kex, cell.sig, cell.network);
        }
    }
    Ok(())
}
