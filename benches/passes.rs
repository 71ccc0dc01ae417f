//! The hot loops, on a synthetic dump in memory: the first pass, look-ups, referrers, and
//! all of it together.

use std::hint::black_box;
use std::io::Cursor;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use poolproof::internals::{Parsed, Recipe, Shape};

const DUMP_BYTES: u64 = 128 << 20;
const CHUNK_BYTES: usize = 4 << 20;
const LOOK_UPS: usize = 10_000;

fn passes(criterion: &mut Criterion) {
    for (name, shape, shuffled) in [
        ("modern", Shape::Modern, false),
        ("jdk8", Shape::Jdk8, false),
        ("shuffled", Shape::Modern, true),
    ] {
        let mut file = Cursor::new(Vec::new());
        Recipe {
            bytes: DUMP_BYTES,
            shape,
            shuffled,
            ..Recipe::default()
        }
        .write(&mut file)
        .unwrap();
        let parse = || Parsed::new(black_box(file.get_ref()), CHUNK_BYTES).unwrap();
        let heap = parse();
        let (orders, connections) = (
            heap.instances("app.Order"),
            heap.instances("app.Connection"),
        );
        let spread: Vec<u64> = orders
            .iter()
            .copied()
            .step_by(orders.len() / LOOK_UPS)
            .take(LOOK_UPS)
            .collect();

        let mut group = criterion.benchmark_group(name);
        group
            .sample_size(20)
            .throughput(Throughput::Bytes(DUMP_BYTES));
        group.bench_function("first pass", |bencher| bencher.iter(parse));
        group.bench_function("referrers", |bencher| {
            bencher.iter(|| heap.referrers(black_box(&connections)))
        });
        group.bench_function("diagnosis", |bencher| {
            bencher.iter(|| parse().report().unwrap())
        });
        group.throughput(Throughput::Elements(LOOK_UPS as u64));
        group.bench_function("look-ups", |bencher| {
            bencher.iter(|| heap.locate(black_box(&spread)))
        });
        group.finish();
    }
}

criterion_group!(benches, passes);
criterion_main!(benches);
