//! Grades poolproof's answers on cases that the lab has recorded, and prints the grades as JSON.
//!
//! Usage: `cargo run --example judge -- POOLPROOF SOURCE CASE_FOLDER...`

#[path = "../tests/common/judge.rs"]
mod judge;

use std::path::PathBuf;

use rayon::prelude::*;

fn main() {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [binary, source, cases @ ..] = &arguments[..] else {
        panic!("usage: judge POOLPROOF SOURCE CASE_FOLDER...")
    };
    let source = serde_json::from_value(source.to_string_lossy().into()).expect("a known source");
    let judgements: Vec<_> = cases
        .par_iter()
        .map(|case| judge::judge(binary, case, source))
        .collect();
    println!(
        "{}",
        serde_json::to_string_pretty(&judgements).expect("a judgement is plain data")
    );
}
