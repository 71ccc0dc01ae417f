//! Every real dump in `testdata/fixtures`, against what its program recorded about itself.

mod common;

use std::path::Path;

use common::fixtures;
use common::judge::{Grade, Source, judge};
use rayon::prelude::*;

/// These get a true answer that is vaguer than what happened. The docs name each limit.
const KNOWN_LIMITS: [&str; 1] = ["stuck-timer"];

#[test]
fn every_fixture_agrees_with_its_program() {
    let names: Vec<String> =
        fixtures().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert!(names.len() >= 80, "fixtures are missing");
    let fault = |name: &String| {
        let judgement = judge(Path::new(env!("CARGO_BIN_EXE_poolproof")), &fixtures().join(name), Source::Heap);
        let expected = if KNOWN_LIMITS.contains(&name.as_str()) { Grade::Weak } else { Grade::Right };
        (judgement.grade != expected).then(|| format!("{name}: {judgement:?}"))
    };
    let faults: Vec<String> = names.par_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
