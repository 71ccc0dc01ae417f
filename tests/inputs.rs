//! A dump in each form that it arrives in gives the same answer as a clean one, or a message that
//! names the cause.

mod common;

use std::io::{Cursor, Seek, SeekFrom, Write};

use common::records::{Dump, END, SEGMENT, WHOLE_HEAP, record};
use common::{bytes_of, command, finish, run, run_on, text};
use flate2::Compression;
use flate2::write::GzEncoder;
use poolproof::internals::{Recipe, Shape};
use serde_json::Value;

const FIXTURE: &str = "nested-borrow";

/// An export without what depends on how the file is laid out.
fn answer(mut export: Value) -> Value {
    assert_eq!(export["verdict"], "deadlock", "{}", export["gaps"]);
    for key in ["dump", "notes"] {
        export.as_object_mut().unwrap().remove(key);
    }
    export
}

#[track_caller]
fn assert_same_answer(forms: &[(&str, Vec<u8>)]) {
    let clean = answer(run_on("export", &bytes_of(FIXTURE), &[]).json());
    for (form, bytes) in forms {
        assert!(
            answer(run_on("export", bytes, &[]).json()) == clean,
            "{form} differs"
        );
    }
}

fn gzip_at(level: Compression, bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), level);
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    gzip_at(Compression::fast(), bytes)
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive
            .start_file(
                *name,
                zip::write::SimpleFileOptions::default().compression_level(Some(1)),
            )
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn compressed_and_archived() {
    let dump = bytes_of(FIXTURE);
    let (log, packed) = (gzip(b"an old log"), gzip(&dump));
    let beside_others: [(&str, &[u8]); 3] = [
        ("app.log.gz", &log),
        ("../../heap", &dump),
        ("notes.txt", b"hung at 3"),
    ];
    assert_same_answer(&[
        (
            "gzip in members",
            dump.chunks(100_000).flat_map(gzip).collect(),
        ),
        ("zstd", zstd(&dump)),
        ("zip", zip(&beside_others)),
        ("tar", tar(&beside_others)),
        ("tar.gz", gzip(&tar(&beside_others))),
        ("gzip in zip", zip(&[("heap.hprof.gz", &packed)])),
        (
            "tar.gz in zip",
            zip(&[
                ("app.jar", &zip(&[("a", b"b")])),
                ("bundle.tgz", &gzip(&tar(&beside_others))),
            ]),
        ),
        ("padded gzip", [&packed[..], &[0; 512]].concat()),
        (
            "zstd, then text",
            [&zstd(&dump)[..], b"pod deleted\n"].concat(),
        ),
        ("gzip", packed),
    ]);
}

#[test]
fn a_gzip_header_inside_a_member_does_not_fool_the_parallel_inflate() {
    let mut dump = Cursor::new(Vec::new());
    Recipe {
        payload: gzip(b"inner").repeat(50),
        bytes: 1 << 20,
        ..Recipe::default()
    }
    .write(&mut dump)
    .unwrap();
    let stored: Vec<u8> = dump
        .get_ref()
        .chunks(20_000)
        .flat_map(|piece| gzip_at(Compression::none(), piece))
        .collect();
    assert_eq!(
        run_on("export", &stored, &[]).json(),
        run_on("export", dump.get_ref(), &[]).json()
    );
}

/// libdeflate stops after one member, without saying so.
#[test]
fn members_with_names_are_not_taken_for_one() {
    let dump = bytes_of(FIXTURE);
    let (start, halves) = dump.split_at(dump.len() - 2000);
    let named = |bytes: &[u8]| {
        let mut encoder = flate2::GzBuilder::new()
            .filename("part")
            .write(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let members: Vec<Vec<u8>> = start.chunks(1 << 20).map(gzip).collect();
    let packed = [
        members.concat(),
        gzip(&halves[..1000]),
        named(&halves[1000..]),
    ]
    .concat();
    assert_same_answer(&[("two members of one size", packed)]);
}

#[test]
fn a_packed_dump_that_turns_to_junk_is_refused_early() {
    let dump = bytes_of(FIXTURE);
    let mebibytes = |byte: u8| vec![byte; 1 << 20];
    // Each would unpack to 16 GiB.
    let forms = [
        [gzip(&dump[..31]), gzip(&mebibytes(0)).repeat(16 << 10)].concat(),
        [zstd(&dump), zstd(&mebibytes(0)).repeat(16 << 10)].concat(),
        [
            zstd(&dump[..dump.len() / 2]),
            zstd(&mebibytes(1)).repeat(16 << 10),
        ]
        .concat(),
    ];
    for packed in forms {
        run_on("inspect", &packed, &[]).says(2, &["stops being a heap dump"]);
    }
}

#[test]
fn a_huge_array_of_zeros_is_no_junk() {
    const MEBIBYTES: usize = 400;
    let dump = Dump::of(FIXTURE);
    let length = (MEBIBYTES as u32) << 20;
    let array = [
        &[0x23][..],
        &8u64.to_be_bytes(),
        &[0; 4],
        &length.to_be_bytes(),
        &[8],
    ]
    .concat();
    let start = [
        dump.front(),
        record(SEGMENT, dump.heap.len()),
        dump.heap.clone(),
        record(SEGMENT, array.len() + length as usize),
        array,
    ];
    let packed = [
        zstd(&start.concat()),
        zstd(&vec![0; 1 << 20]).repeat(MEBIBYTES),
        zstd(&record(END, 0)),
    ];
    run_on("inspect", &packed.concat(), &[]).says(1, &["DEADLOCK (proved)"]);
}

#[test]
fn an_archive_gives_all_its_dumps_or_the_one_that_is_named() {
    let (first, second) = (bytes_of(FIXTURE), bytes_of("idle-service"));
    for pack in [tar, zip] {
        let archive = pack(&[("a.hprof", &first), ("b.hprof", &second)]);
        run_on("inspect", &archive, &[]).says(1, &["1 of 2 is healthy", "a.hprof deadlock"]);
        run_on("inspect", &archive, &["--entry", "b.hprof"]).says(0, &["HEALTHY"]);
        let cut = &archive[..archive.len() - 30];
        run_on("inspect", cut, &[]).says(1, &["2 JVMs"]);
        run_on("inspect", cut, &["--entry", "./b.hprof"]).says(0, &["HEALTHY"]);
        run_on("inspect", &archive, &["--entry", "c"]).says(2, &["no dump named c"]);
        run_on("inspect", &pack(&[("notes.txt", b"hung")]), &[])
            .says(2, &["archive with no heap dump"]);
    }
}

#[test]
fn piped_and_leaving_nothing_behind() {
    let (dump, scratch) = (bytes_of(FIXTURE), tempfile::tempdir().unwrap());
    for bytes in [zip(&[("heap", &dump)]), gzip(&dump), dump] {
        finish(
            command()
                .args(["inspect", "-", "--temp-dir", text(scratch.path())])
                .write_stdin(bytes),
        )
        .says(1, &["DEADLOCK (proved)"]);
    }
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
    run(
        "inspect",
        common::dump(FIXTURE),
        &["--temp-dir", "/no/such/folder"],
    )
    .says(2, &["scratch space", "--temp-dir"]);
}

#[cfg(unix)]
#[test]
fn a_named_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    std::thread::scope(|scope| {
        scope.spawn(|| std::fs::write(&pipe, gzip(&bytes_of(FIXTURE))).unwrap());
        run("inspect", &pipe, &[]).says(1, &["DEADLOCK (proved)"]);
    });
}

#[cfg(unix)]
#[test]
fn no_room_to_unpack_is_a_clear_error() {
    let script = r#"trap '' XFSZ; ulimit -f 100; exec "$0" inspect "$1""#;
    let mut shell = assert_cmd::Command::new("sh");
    finish(
        shell
            .args(["-c", script, env!("CARGO_BIN_EXE_poolproof")])
            .arg(common::dump(FIXTURE)),
    )
    .says(2, &["scratch space", "--temp-dir"]);
}

#[test]
fn old_and_odd_writers() {
    let mut dump = Dump::of(FIXTURE);
    let (front, heap) = (dump.front(), dump.heap.clone());
    let whole = [record(WHOLE_HEAP, heap.len()), heap.clone()].concat();
    let other_heap = [record(WHOLE_HEAP, 9), vec![0xFF; 9]].concat();
    let between = [
        &record(SEGMENT, 9)[..],
        &[0xFF; 9],
        &record(0x06, 2),
        &[0, 0],
    ]
    .concat();
    let mut forms = vec![
        ("one record and no end mark", [&front[..], &whole].concat()),
        ("several heaps", [&front[..], &other_heap, &whole].concat()),
        (
            "another record among the segments",
            [
                &front[..],
                &between,
                &record(SEGMENT, heap.len()),
                &heap,
                &record(END, 0),
            ]
            .concat(),
        ),
        (
            "a length of zero",
            [&front[..], &record(SEGMENT, 0), &heap, &record(END, 0)].concat(),
        ),
        (
            "straddling sub-records",
            dump.in_segments(heap.chunks(65_521)),
        ),
        (
            "a segment for each sub-record",
            dump.in_segments(dump.sub_records().into_iter().map(|range| &heap[range])),
        ),
        (
            "classes after their instances",
            dump.in_segments(
                dump.sub_records()
                    .into_iter()
                    .rev()
                    .map(|range| &heap[range]),
            ),
        ),
    ];
    run_on("inspect", &forms[1].1, &[]).says(1, &["holds 2 heaps; number 2"]);

    dump.change_symbols(|name| {
        name.iter()
            .map(|&byte| if byte == b'/' { b'.' } else { byte })
            .collect()
    });
    dump.records.extend(
        dump.records
            .clone()
            .into_iter()
            .filter(|record| record.0 == common::records::SYMBOL),
    );
    forms.push(("dotted names and repeated symbols", dump.bytes()));
    assert_same_answer(&forms);
}

#[test]
fn a_length_that_wrapped_past_4_gib() {
    const ARRAY: u32 = 0x8000_0000;
    let dump = Dump::of(FIXTURE);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&[dump.front(), record(WHOLE_HEAP, dump.heap.len() + 36)].concat())
        .unwrap();
    for id in [1u64, 2] {
        file.write_all(
            &[
                &[0x23][..],
                &id.to_be_bytes(),
                &[0; 4],
                &ARRAY.to_be_bytes(),
                &[8],
            ]
            .concat(),
        )
        .unwrap();
        file.seek(SeekFrom::Current(ARRAY.into())).unwrap();
    }
    file.write_all(&dump.heap).unwrap();
    assert!(
        answer(run("export", file.path(), &[]).json())
            == answer(run_on("export", &dump.bytes(), &[]).json())
    );
}

#[test]
fn every_layout_of_ids_and_segments() {
    for layout in 0..8 {
        let shape = if layout & 1 == 0 {
            Shape::Jdk8
        } else {
            Shape::Modern
        };
        let recipe = Recipe {
            bytes: 3 << 20,
            shape,
            shuffled: layout & 2 == 0,
            narrow_ids: layout & 4 == 0,
            ..Recipe::default()
        };
        let mut dump = Cursor::new(Vec::new());
        let planted = recipe.write(&mut dump).unwrap();
        let export = run_on("export", dump.get_ref(), &[]).json();
        assert_eq!(
            export["stuck"].as_array().unwrap().len(),
            planted.stuck,
            "{recipe:?}"
        );
        assert_eq!(export["dump"]["objects"], planted.objects);
    }
}

#[test]
fn a_cut_file_says_where_and_is_never_healthy_or_a_leak() {
    for fixture in ["idle-service", "scan-leak", "pipeline-deadlock"] {
        let dump = bytes_of(fixture);
        let cut = |bytes: &[u8]| bytes[..bytes.len() / 100 * 97].to_vec();
        run_on("inspect", &cut(&dump), &[]).says(
            3,
            &[
                "INCONCLUSIVE",
                &format!("cut short at byte {}", cut(&dump).len()),
            ],
        );
        for packed in [
            gzip(&dump),
            dump.chunks(100_000).flat_map(gzip).collect(),
            zstd(&dump),
            zip(&[("heap", &dump)]),
            tar(&[("heap", &dump)]),
        ] {
            run_on("inspect", &cut(&packed), &[]).says(3, &["INCONCLUSIVE", "cut short at byte"]);
        }
    }
    run_on("inspect", &bytes_of(FIXTURE)[..50_000], &[]).says(2, &["cut short", "no heap data"]);
    run_on("inspect", b"JAVA PROFILE 1.0.2", &[]).says(2, &["inside the HPROF header"]);
}

#[test]
fn pools_and_waiters_survive_the_loss_of_the_roots() {
    let dump = Dump::of("pipeline-deadlock");
    let first_root = dump
        .sub_records()
        .into_iter()
        .find(|range| dump.heap[range.start] == 0x08)
        .unwrap()
        .start;
    // What a JDK 8 that is killed leaves: the length is still 0.
    let cut = [
        &dump.front()[..],
        &record(SEGMENT, 0),
        &dump.heap[..first_root],
    ]
    .concat();
    run_on("inspect", &cut, &[]).says(
        3,
        &[
            "stacks and locals were lost",
            "400 rpc-handler threads wait",
            "20/20",
        ],
    );
}

#[test]
fn a_deadlock_is_still_proved_when_only_the_end_mark_is_lost() {
    let dump = bytes_of("pipeline-deadlock");
    let whole = [&dump[..], &record(SEGMENT, 1000)].concat();
    let without_end = if dump.ends_with(&record(END, 0)) {
        &dump[..dump.len() - 9]
    } else {
        &whole[..]
    };
    run_on("inspect", without_end, &[]).says(1, &["DEADLOCK (proved)", "cut short"]);
}

#[test]
fn a_redacted_dump_is_not_an_idle_pool() {
    let mut strings_blank = Dump::of("idle-service");
    strings_blank.blank(0x23, 18);
    run_on("inspect", &strings_blank.bytes(), &[]).says(3, &["redacted: its strings are blank"]);

    let mut fields_blank = Dump::of(FIXTURE);
    fields_blank.blank(0x21, 25);
    let mut names_blank = Dump::of(FIXTURE);
    names_blank.change_symbols(|name| vec![0; name.len()]);
    for dump in [fields_blank, names_blank] {
        run_on("inspect", &dump.bytes(), &[])
            .says(3, &["redacted: its numbers or class names are overwritten"]);
    }
    common::inspect("pipeline-jhsdb", &[])
        .says(3, &["no local variables", "jhsdb", "jcmd PID GC.heap_dump"]);
}

#[test]
fn a_known_pool_with_an_unknown_layout_is_a_named_gap() {
    let mut dump = Dump::of("idle-service");
    dump.rename_symbol("idleObjects", b"spareObjects");
    run_on("inspect", &dump.bytes(), &[])
        .says(3, &["a pool could not be read", "no field idleObjects"]);
    common::inspect("no-pool", &[]).says(
        0,
        &[
            "no pool of a known library",
            "Looked for: commons-pool2",
            "HikariCP",
        ],
    );
}

#[test]
fn what_is_not_a_heap_dump_is_refused_by_name() {
    let utf16: Vec<u8> = "\u{feff}JAVA PROFILE 1.0.2"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut bad_checksum = gzip(&bytes_of(FIXTURE));
    bad_checksum[300_000] ^= 1;
    let cases: [(&[u8], &str); 13] = [
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "HTML page"),
        (
            b"0SECTION       TITLE subcomponent dump routine\n",
            "OpenJ9 javacore",
        ),
        (b"FLR\0\0\x02", "JFR recording"),
        (b"\x7fELF\x02\x01", "core file"),
        (b"\0\x12portable heap dump", "OpenJ9"),
        (b"JAVA PROFILE 1.0.3\0\0\0\0\x04", "Android"),
        (b"{\"status\": 401}", "not a poolproof export"),
        (
            b"Defaulted container \"app\"\nJAVA PROFILE 1.0.2\0",
            "text before the heap dump",
        ),
        (&utf16, "PowerShell"),
        (b"BZh91AY", "bzip2"),
        (&bad_checksum, "damaged gzip"),
        (&gzip(&vec![0; 8 << 20]), "not a heap dump"),
    ];
    for (bytes, cause) in cases {
        assert_eq!(
            run_on("inspect", bytes, &[])
                .says(2, &[cause])
                .stderr
                .lines()
                .count(),
            1
        );
    }
    run("export", "no-such.hprof", &[]).says(2, &["no-such.hprof cannot be read"]);
}
