//! No bytes cause a panic or a hang, and the parallel parse always equals the sequential one.

mod common;

use std::io::Cursor;
use std::sync::LazyLock;

use common::records::{Dump, record};
use common::{bytes_of, run_on};
use poolproof::internals::{Parsed, Recipe, Shape};
use poolproof::{Format, Report, Subject, Verdict};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

static LEAK: LazyLock<Vec<u8>> = LazyLock::new(|| bytes_of("leak-and-nested-borrow"));
static SMALL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    synthetic(Recipe {
        pools: 2,
        capacity: 2,
        ..Recipe::default()
    })
});

fn synthetic(recipe: Recipe) -> Vec<u8> {
    let mut dump = Cursor::new(Vec::new());
    recipe.write(&mut dump).unwrap();
    dump.into_inner()
}

/// Also lays the report out, and reads its export back, which verifies any proof.
fn report(bytes: &[u8], chunk_bytes: usize) -> Option<Report> {
    let report = Parsed::new(bytes, chunk_bytes).ok()?.report().ok()?;
    for format in [
        Format::Text {
            width: 80,
            colour: false,
        },
        Format::Markdown,
        Format::Html,
        Format::Dot,
    ] {
        report.render(&Subject::Summary, format, false).unwrap();
    }
    assert!(
        poolproof::analyse(common::saved(report.to_json().as_bytes()).path())
            .unwrap()
            .to_json()
            == report.to_json()
    );
    Some(report)
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_cut_anywhere_rests_nothing_on_absence(at in any::<Index>()) {
        let verdict = report(&LEAK[..at.index(LEAK.len())], 100_000).map(|report| report.verdict());
        prop_assert!(matches!(verdict, None | Some(Verdict::Inconclusive)), "{verdict:?}");
    }

    #[test]
    fn any_chunk_size_gives_the_sequential_result(chunk_bytes in 64usize..200_000) {
        static SEQUENTIAL: LazyLock<Report> = LazyLock::new(|| report(&LEAK, usize::MAX).unwrap());
        prop_assert!(report(&LEAK, chunk_bytes).as_ref() == Some(&*SEQUENTIAL));
    }

    #[test]
    fn changed_bytes_in_a_real_dump(changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..200)) {
        let mut bytes = LEAK.clone();
        changes.into_iter().for_each(|(at, byte)| bytes[at.index(LEAK.len())] = byte);
        prop_assert_ne!(report(&bytes, 100_000).map(|report| report.verdict()), Some(Verdict::Healthy));
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    /// Nearly every byte of this dump matters.
    #[test]
    fn changed_bytes_in_a_small_dump(changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4)) {
        let mut bytes = SMALL.clone();
        changes.into_iter().for_each(|(at, byte)| bytes[at.index(SMALL.len())] = byte);
        prop_assert!(report(&bytes, 500).is_none_or(|report| report.stuck_threads().count() <= 16));
    }
}

#[test]
fn a_dump_inside_a_byte_array_does_not_fool_the_boundary_search() {
    let outer = synthetic(Recipe {
        payload: LEAK.clone(),
        shape: Shape::Jdk8,
        bytes: 6 << 20,
        ..Recipe::default()
    });
    let sequential = report(&outer, usize::MAX).unwrap();
    assert_eq!(
        (sequential.verdict(), sequential.stuck_threads().count()),
        (Verdict::Deadlock, 400)
    );
    for chunk_bytes in [1000, 50_000, 700_000] {
        assert!(report(&outer, chunk_bytes).unwrap() == sequential);
    }
}

#[test]
fn a_holder_is_found_at_any_depth() {
    for depth in [400, 300_000] {
        let dump = synthetic(Recipe {
            pools: 1,
            capacity: 1,
            depth,
            ..Recipe::default()
        });
        assert_eq!(
            report(&dump, 4 << 20).unwrap().stuck_threads().count(),
            4,
            "{depth}"
        );
    }
}

/// Takes the records that `is_lost` out of the founding deadlock. Its connections then look leaked.
fn deadlock_without(is_lost: impl Fn(&[u8]) -> bool) -> common::Run {
    let dump = Dump::of("pipeline-deadlock");
    let records = dump
        .sub_records()
        .into_iter()
        .map(|range| &dump.heap[range]);
    run_on(
        "inspect",
        &dump.in_segments(records.filter(|record| !is_lost(record))),
        &[],
    )
}

#[test]
fn a_missing_class_or_object_is_a_gap_and_no_leak() {
    let bytes = bytes_of("pipeline-deadlock");
    let pipelines = Parsed::new(&bytes, usize::MAX)
        .unwrap()
        .instances("ShardedPipeline");
    let first =
        memchr::memmem::find(&bytes, &[&[0x21][..], &pipelines[0].to_be_bytes()].concat()).unwrap();
    let class = &bytes[first + 13..first + 21];
    deadlock_without(|record| record[0] == 0x20 && record[1..9] == *class)
        .says(3, &["lacks the record of 1 of its classes"]);
    deadlock_without(|record| record[0] == 0x21 && record[13..21] == *class)
        .says(3, &["lacks 400 objects that threads are using"]);
}

#[test]
fn classes_that_extend_themselves() {
    let mut dump = Dump::of("nested-borrow");
    for class in dump.sub_records().into_iter().map(|range| range.start) {
        if dump.heap[class] == 0x20 {
            dump.heap.copy_within(class + 1..class + 9, class + 13);
        }
    }
    run_on("inspect", &dump.bytes(), &[]).says(3, &["INCONCLUSIVE"]);
}

#[test]
fn a_queue_of_waiters_that_is_a_ring() {
    let mut bytes = SMALL.clone();
    let nodes = Parsed::new(&SMALL, usize::MAX)
        .unwrap()
        .instances("AbstractQueuedSynchronizer$Node");
    let first =
        memchr::memmem::find(&bytes, &[&[0x21][..], &nodes[0].to_be_bytes()].concat()).unwrap();
    bytes[first + 37..first + 45].copy_from_slice(&nodes[3].to_be_bytes());
    run_on("inspect", &bytes, &[]).says(1, &["HOLDERS STALLED", "is a ring"]);
}

#[test]
fn references_to_absent_objects_and_classes() {
    let dump = Dump::of("nested-borrow");
    let kept = dump
        .sub_records()
        .into_iter()
        .enumerate()
        .filter(|(number, _)| number % 50 != 0)
        .map(|(_, range)| &dump.heap[range]);
    assert_ne!(
        report(&dump.in_segments(kept), 100_000).unwrap().verdict(),
        Verdict::Healthy
    );
}

#[test]
fn a_length_that_lies_is_named_as_damage() {
    let mut dump = Dump::of("idle-service");
    let array = dump
        .sub_records()
        .into_iter()
        .rfind(|range| dump.heap[range.start] == 0x22)
        .unwrap()
        .start;
    dump.heap[array + 13..array + 17].fill(0xFF);
    run_on("inspect", &dump.bytes(), &[]).says(
        3,
        &[&format!(
            "damaged at byte {}",
            dump.front().len() + 9 + array
        )],
    );
}

#[test]
fn a_stack_past_the_limit_is_refused() {
    let mut dump = Dump::of("nested-borrow");
    let trace = dump
        .records
        .iter_mut()
        .rfind(|record| record.0 == 0x05)
        .unwrap();
    trace.1.resize(12 + 8 * 1_000_001, 0);
    run_on("inspect", &dump.bytes(), &[]).says(2, &["1000001 frames", "limit"]);
}

#[test]
fn threads_past_the_limit_are_refused() {
    let mut dump = Dump::of("nested-borrow");
    dump.heap.extend(
        (1..=4_000_001u64)
            .flat_map(|id| [&[0x08][..], &id.to_be_bytes(), &record(0, 0)[1..]].concat()),
    );
    run_on("inspect", &dump.bytes(), &[]).says(2, &["threads, and the limit is 4000000"]);
}

#[cfg(target_os = "linux")]
fn inspect_in_64_mib(bytes: &[u8]) -> (Option<i32>, String) {
    let file = common::saved(bytes);
    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        r#"ulimit -d 65536; exec "$0" --jobs 2 inspect "$1""#,
        env!("CARGO_BIN_EXE_poolproof"),
    ]);
    let output = shell.arg(file.path()).output().unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&output.stderr).into_owned(),
    )
}

#[cfg(target_os = "linux")]
#[test]
fn too_many_stacks_are_refused_before_they_are_loaded() {
    let dump = Dump::of("nested-borrow");
    let mut bytes = dump.front();
    for serial in 0..4_000_001u32 {
        bytes.extend([&record(0x05, 12)[..], &serial.to_be_bytes(), &[0; 8]].concat());
    }
    let (status, error) = inspect_in_64_mib(&bytes);
    assert!(
        status == Some(2) && error.contains("the limit is 4000000"),
        "{status:?}: {error}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_an_error_and_no_abort() {
    let (status, error) = inspect_in_64_mib(&synthetic(Recipe {
        pools: 4,
        capacity: 10_000,
        ..Recipe::default()
    }));
    assert!(
        status == Some(2) && error.contains("out of memory"),
        "{status:?}: {error}"
    );
}

#[test]
fn classes_after_their_instances_hide_no_holder() {
    let dump = Dump::of("pipeline-deadlock");
    let mut records: Vec<&[u8]> = dump
        .sub_records()
        .into_iter()
        .map(|range| &dump.heap[range])
        .collect();
    records.sort_by_key(|record| record[0] == 0x20);
    run_on("inspect", &dump.in_segments(records), &[]).says(1, &["DEADLOCK (proved): 400"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_shrinks_under_the_map_is_an_error() {
    use std::process::{Command, Stdio};

    // The search for a holder this deep takes a while, so the file is in use for long enough.
    let file = common::saved(&synthetic(Recipe {
        pools: 1,
        capacity: 1,
        depth: 500_000,
        shuffled: true,
        ..Recipe::default()
    }));
    let mut command = Command::new(env!("CARGO_BIN_EXE_poolproof"));
    let child = command
        .arg("inspect")
        .arg(file.path())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let is_mapped = || {
        std::fs::read_to_string(format!("/proc/{}/maps", child.id()))
            .unwrap()
            .contains(common::text(file.path()))
    };
    assert!((0..1_000_000).any(|_| is_mapped()));
    file.as_file().set_len(0).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("shrank"));
}
