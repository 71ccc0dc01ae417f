#!/usr/bin/env bash
# Fuzzes the named targets, or all three, for SECONDS each. Needs `cargo install --locked cargo-fuzz`.
# Usage: scripts/fuzz.sh [SECONDS [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(hprof thread_dump pipeline)

# The seeds are small, so that most changes land on bytes that matter.
cargo build --release --quiet
poolproof=target/release/poolproof
fixtures=testdata/fixtures
seeds=$(mktemp -d)
trap 'rm -r "$seeds"' EXIT
mkdir "$seeds"/{hprof,thread_dump,pipeline}
for shape in jdk8 modern; do
  $poolproof bench --size 0 --pools 2 --capacity 1 --classes 0 --shape $shape --keep "$seeds/hprof/$shape" >/dev/null
done
cp $fixtures/monitor-and-pool/threads.txt "$seeds/thread_dump"
cp $fixtures/forms-newest/threads{-*,.json} $fixtures/forms-oldest/threads-forced.txt "$seeds/thread_dump"
head --bytes 30000 $fixtures/circles-newest/series.txt >"$seeds/thread_dump/classes.txt"
cp "$seeds"/hprof/* "$seeds/pipeline"
(
  cd "$seeds/pipeline"
  gzip --keep jdk8
  tar --create --file both.tar jdk8.gz
  python3 -m zipfile --create one.zip modern
)
for fixture in lock-and-pool future-and-pool executor-self-wait keyed-total leak-and-nested-borrow; do
  $poolproof export "$fixtures/$fixture"/heap.* | tr -d ' \n' >"$seeds/pipeline/$fixture.json"
done

# The crate's unsafe code only maps files and prefetches, so a sanitizer would add little but time. Overflow checks are on.
for target in "${targets[@]}"; do
  mkdir -p "fuzz/corpus/$target"
  cargo fuzz run --sanitizer none --debug-assertions "$target" "fuzz/corpus/$target" "$seeds/$target" -- \
    -max_total_time="$seconds" -timeout=10 -rss_limit_mb=2048 -max_len=65536 -print_final_stats=1
done
