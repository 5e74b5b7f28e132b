#!/usr/bin/env bash
# Packs an emu bundle, moves it, and runs a few of its tests and one small benchmark. Then packs a
# cuda one, which must keep to the size limit.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../tools/common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# expect STATUS PATTERN COMMAND...
expect() {
  local want=$1 pattern=$2 status=0 output
  shift 2
  output=$("$@" 2>&1) || status=$?
  [[ $status == "$want" && $output =~ $pattern ]] ||
    fail "expected status $want and '$pattern' from $*, got $status and:"$'\n'"$output"
}

touch "$scratch/precious"
expect 1 'not an earlier bundle' "$root/tools/gpu_bundle" emu "$scratch"
expect 0 ' MB$' "$root/tools/gpu_bundle" emu "$scratch/packed"
mv "$scratch/packed" "$scratch/moved here"
run="$scratch/moved here/run"

expect 0 'relu/64x768 +[0-9].*test: passed.sanitize: skipped.*bench: passed' \
  "$run" --tests='Activation.*' --benchmarks='^relu/64x768$' --seconds=0.01
expect 0 'moved here/lib/libfmt' env LD_DEBUG=libs "$scratch/moved here/bin/scull" info
expect 1 'no test matches' "$run" --tests=Absent test
expect 2 'unknown argument' "$run" --absent
expect 77 'No GPU was found' env SCULL_EMU_DEVICES=0 "$run"
expect 0 ' MB$' "$root/tools/gpu_bundle" cuda "$scratch/cuda"
echo "gpu_bundle: passed"
