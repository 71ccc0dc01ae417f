//! Every real dump in `testdata/fixtures`, against what its program recorded about itself.

mod common;

use std::path::Path;

use common::fixtures;
use common::judge::{Grade, Source, judge};
use rayon::prelude::*;

/// These get true answers that are vaguer than what happened, in at most so many places. The docs
/// name each limit.
const KNOWN_LIMITS: [(&str, usize); 4] = [
    ("more-async-oldest", 8),
    ("more-pools-newest", 1),
    ("more-pools-oldest", 1),
    ("stuck-timer", 1),
];

#[test]
fn every_fixture_agrees_with_its_program() {
    let names: Vec<String> = fixtures()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(names.len() >= 80, "fixtures are missing");
    let fault = |name: &String| {
        let judgement = judge(
            Path::new(env!("CARGO_BIN_EXE_poolproof")),
            &fixtures().join(name),
            Source::Heap,
        );
        let allowed = KNOWN_LIMITS
            .iter()
            .find(|limit| limit.0 == name)
            .map_or(0, |limit| limit.1);
        let is_worse = judgement.grade == Grade::Wrong || judgement.faults.len() > allowed;
        is_worse.then(|| format!("{name}: {judgement:?}"))
    };
    let faults: Vec<String> = names.par_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
