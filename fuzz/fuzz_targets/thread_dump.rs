//! The thread-dump parser and the join, against a real heap dump.
#![no_main]

use std::sync::LazyLock;

use poolproof::{Format, Report, Subject};

static REPORT: LazyLock<Report> = LazyLock::new(|| {
    poolproof::analyse(concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/fixtures/monitor-and-pool/heap.hprof.zst"))
        .unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(report) = poolproof::internals::join_threads(&REPORT, bytes) {
        report.render(&Subject::Summary, Format::Markdown, true).unwrap();
    }
});
