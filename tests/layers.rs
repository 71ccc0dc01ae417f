//! Each module imports only those below it, and the reasoning half never sees a heap.

use std::collections::BTreeSet;
use std::path::Path;

/// Each module, and what it may import.
const LAYERS: [(&str, &str); 18] = [
    ("progress", ""),
    ("knowledge", ""),
    ("model", "knowledge"),
    ("synth", ""),
    ("hprof", ""),
    ("input", "hprof progress"),
    ("heap", "hprof knowledge progress"),
    ("jvm", "heap hprof knowledge model"),
    ("pools", "jvm heap hprof knowledge model"),
    ("drivers", "jvm heap hprof model"),
    ("ownership", "knowledge model"),
    (
        "sources",
        "ownership pools drivers jvm heap hprof knowledge progress model",
    ),
    ("timeline", "model"),
    ("diagnosis", "ownership knowledge model"),
    ("export", "diagnosis ownership model"),
    ("report", "export diagnosis knowledge model"),
    (
        "analysis",
        "report export diagnosis timeline sources ownership jvm heap input knowledge \
         progress model",
    ),
    (
        "internals",
        "analysis report export sources heap input model synth",
    ),
];

fn source_of(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries
            .map(|entry| source_of(&entry.unwrap().path()))
            .collect(),
        Err(_) => std::fs::read_to_string(path)
            .or_else(|_| std::fs::read_to_string(path.with_extension("rs")))
            .unwrap(),
    }
}

#[test]
fn modules_import_only_downward() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = source_of(&src.join("lib.rs"));
    let declared: BTreeSet<&str> = lib
        .lines()
        .filter_map(|line| {
            line.trim_start_matches("pub ")
                .strip_prefix("mod ")?
                .strip_suffix(';')
        })
        .collect();
    assert_eq!(declared, LAYERS.iter().map(|layer| layer.0).collect());

    for (at, (module, allowed)) in LAYERS.into_iter().enumerate() {
        assert!(
            allowed
                .split_whitespace()
                .all(|lower| LAYERS[..at].iter().any(|layer| layer.0 == lower))
        );
        for after in source_of(&src.join(module)).split("crate::").skip(1) {
            let imported = after
                .split(|c: char| !c.is_ascii_lowercase())
                .next()
                .unwrap();
            assert!(
                imported == module
                    || allowed
                        .split(' ')
                        .any(|lower| lower == imported && !lower.is_empty()),
                "{module} imports {imported:?}"
            );
        }
    }
}

/// A module's code, without its tests and its comments.
fn logic_of(path: &Path) -> String {
    if path.file_stem().is_some_and(|stem| stem == "tests") {
        return String::new();
    }
    if let Ok(entries) = path.read_dir() {
        return entries
            .map(|entry| logic_of(&entry.unwrap().path()))
            .collect();
    }
    let source = source_of(path);
    let lines = source.split("mod tests {").next().unwrap().lines();
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .map(|line| format!("{line}\n"))
        .collect()
}

fn logic(module: &str) -> String {
    logic_of(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(module),
    )
}

#[test]
fn the_logic_names_no_class_and_does_not_ask_what_is_shown() {
    let class_name = regex_lite::Regex::new(
        r#""(java|jdk|sun|org|com|io)\.|"[\w.]*\$?[A-Z][a-z]+[A-Z]\w*[."$]"#,
    )
    .unwrap();
    for module in [
        "model",
        "ownership",
        "sources/heap",
        "timeline",
        "diagnosis",
    ] {
        let code = logic(module);
        assert_eq!(
            class_name.find(&code).map(|found| found.as_str()),
            None,
            "{module}"
        );
        assert!(
            !code.contains(".shown") && !code.contains("shown::"),
            "{module}"
        );
    }
    assert_eq!(
        class_name
            .find(&logic("report"))
            .map(|found| found.as_str()),
        None
    );
}

#[test]
fn the_model_has_no_field_for_arbitrary_text() {
    let string_field = regex_lite::Regex::new(r"(?m)^\s*(pub )?\w+: [\w<]*String\b").unwrap();
    assert!(!string_field.is_match(&logic("model")) && !string_field.is_match(&logic("diagnosis")));
}
