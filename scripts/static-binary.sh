#!/usr/bin/env bash
# Builds one static Linux binary to copy into a pod, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/.."

# Naming the target keeps the flag away from build scripts and macros, which must be dynamic.
target=$(rustc -vV | sed -n 's/^host: //p')
RUSTFLAGS="-C target-feature=+crt-static -C strip=symbols" cargo build --release --locked --target "$target"
realpath "${CARGO_TARGET_DIR:-target}/$target/release/poolproof"
