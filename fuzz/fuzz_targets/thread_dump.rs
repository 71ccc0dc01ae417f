//! The thread-dump parsers, the diagnosis from threads alone, and the join with a real heap dump.
#![no_main]

use std::sync::LazyLock;

use poolproof::{Format, Report, Subject};

static REPORT: LazyLock<Report> = LazyLock::new(|| {
    poolproof::analyse(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../testdata/fixtures/monitor-and-pool/heap.hprof.zst"
    ))
    .unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((alone, joined)) = poolproof::internals::read_threads(&REPORT, bytes) else {
        return;
    };
    for report in [Some(alone), joined].into_iter().flatten() {
        report
            .render(&Subject::Summary, Format::Html, true)
            .unwrap();
        report.render(&Subject::Summary, Format::Dot, true).unwrap();
    }
});
