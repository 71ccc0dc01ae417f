//! Each module imports only those below it, and the reasoning half never sees a heap.

use std::collections::BTreeSet;
use std::path::Path;

/// Each module, and what it may import.
const LAYERS: [(&str, &str); 14] = [
    ("progress", ""),
    ("snapshot", ""),
    ("synth", ""),
    ("input", "progress"),
    ("hprof", "input"),
    ("heap", "hprof progress snapshot"),
    ("jvm", "heap hprof snapshot"),
    ("pools", "jvm heap hprof snapshot"),
    ("capture", "pools jvm heap hprof progress snapshot"),
    ("join", "snapshot"),
    ("diagnosis", "snapshot"),
    ("report", "diagnosis snapshot"),
    ("analysis", "report join capture jvm heap input progress snapshot"),
    ("internals", "analysis report join heap input synth"),
];

fn source_of(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| source_of(&entry.unwrap().path())).collect(),
        Err(_) => {
            std::fs::read_to_string(path).or_else(|_| std::fs::read_to_string(path.with_extension("rs"))).unwrap()
        }
    }
}

#[test]
fn modules_import_only_downward() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = source_of(&src.join("lib.rs"));
    let declared: BTreeSet<&str> = lib
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!(declared, LAYERS.iter().map(|layer| layer.0).collect());

    for (at, (module, allowed)) in LAYERS.into_iter().enumerate() {
        assert!(allowed.split_whitespace().all(|lower| LAYERS[..at].iter().any(|layer| layer.0 == lower)));
        for after in source_of(&src.join(module)).split("crate::").skip(1) {
            let imported = after.split(|c: char| !c.is_ascii_lowercase()).next().unwrap();
            assert!(
                imported == module || allowed.split(' ').any(|lower| lower == imported && !lower.is_empty()),
                "{module} imports {imported:?}"
            );
        }
    }
}
