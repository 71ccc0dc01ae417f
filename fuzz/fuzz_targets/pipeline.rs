//! Everything, from a file of any format to every output.
#![no_main]

use poolproof::{Format, Subject};

libfuzzer_sys::fuzz_target!(init: { rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(); }, |bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(report) = poolproof::analyse(&file) else { return };
    for format in [Format::Text { width: 80, colour: true }, Format::Markdown, Format::Html, Format::Dot] {
        report.render(&Subject::Summary, format, false).unwrap();
    }
    for subject in [Subject::Pool("P1".into()), Subject::Thread("1".into()), Subject::Object("0x40000080".into())] {
        let _ = report.render(&subject, Format::Markdown, false);
    }
    std::fs::write(&file, report.to_json()).unwrap();
    poolproof::analyse(&file).expect("an export can be read back");
});
