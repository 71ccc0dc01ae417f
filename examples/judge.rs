//! Grades poolproof's answers on cases that the lab has recorded, and prints the grades as JSON.
//!
//! Usage: `cargo run --example judge -- POOLPROOF CASE_FOLDER...`

#[path = "../tests/common/judge.rs"]
mod judge;

use std::path::PathBuf;

use rayon::prelude::*;

fn main() {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let (binary, cases) = paths.split_first().expect("usage: judge POOLPROOF CASE_FOLDER...");
    let judgements: Vec<_> = cases.par_iter().map(|case| judge::judge(binary, case)).collect();
    println!("{}", serde_json::to_string_pretty(&judgements).expect("a judgement is plain data"));
}
