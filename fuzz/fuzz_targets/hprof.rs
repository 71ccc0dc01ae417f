//! The HPROF parser: no panic, and the same objects in parallel as in sequence.
#![no_main]

use poolproof::internals::Parsed;

libfuzzer_sys::fuzz_target!(init: { rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(); }, |bytes: &[u8]| {
    let (Ok(sequential), Ok(parallel)) = (Parsed::new(bytes, usize::MAX), Parsed::new(bytes, 300)) else { return };
    let threads = sequential.instances("java.lang.Thread");
    assert_eq!(sequential.locate(&threads), threads.len());
    sequential.referrers(&threads);
    if sequential.is_whole() {
        assert_eq!(parallel.instances("java.lang.Thread"), threads);
    }
});
