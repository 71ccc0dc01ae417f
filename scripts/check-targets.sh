#!/usr/bin/env bash
# Type-checks and lints the code for the systems that no test runs on. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."

targets=(aarch64-unknown-linux-gnu aarch64-apple-darwin x86_64-pc-windows-msvc)
if ! rustup target add "${targets[@]}"; then
  prefix=${POOLPROOF_LAB_CACHE:-/var/tmp/poolproof-lab}/ci/cross
  [ -x "$prefix/bin/cargo" ] || micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    rust "${targets[@]/#/rust-std-}"
  export PATH=$prefix/bin:$PATH CARGO_TARGET_DIR=target/cross
fi

for target in "${targets[@]}"; do
  # The build scripts of zstd and libdeflate would want a C compiler for the target. A check needs none of what they build.
  cargo clippy --quiet --locked --target "$target" --config "target.$target.zstd.rustc-link-lib=[]" \
    --config "target.$target.libdeflate.rustc-link-lib=[]" -- -D warnings
  echo "$target: ok"
done
