#!/usr/bin/env bash
# Installs the committed tree in every documented way, and has each binary prove a deadlock outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$checkout/target
cp testdata/fixtures/pipeline-deadlock/heap.hprof.gz "$scratch"

proves() {
  local status=0
  (cd "$scratch" && "$2" inspect heap.hprof.gz -o report.html) || status=$?
  if [ $status != 1 ] || ! grep -q 'DEADLOCK (proved)' "$scratch/report.html"; then
    echo "$1: no proof" >&2
    exit 1
  fi
  rm "$scratch/report.html"
  echo "$1: ok"
}

install_and_prove() {
  cargo install --quiet --locked --root "$scratch/$1" "${@:2}"
  proves "$1" "$scratch/$1/bin/poolproof"
}

install_and_prove path --path .
install_and_prove git --git "file://$checkout" poolproof

cargo package --quiet --locked --no-verify --allow-dirty
version=$(cargo pkgid | sed 's/.*[#@]//')
tar --extract --gzip --file "target/package/poolproof-$version.crate" --directory "$scratch"
[ ! -e "$scratch/poolproof-$version/testdata" ]
install_and_prove crate --path "$scratch/poolproof-$version"

static=$(scripts/static-binary.sh)
(ldd "$static" 2>&1 || true) | grep -Eq 'statically linked|not a dynamic executable'
proves static "$static"
