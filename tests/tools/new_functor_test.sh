#!/usr/bin/env bash
# Usage: tests/tools/new_functor_test.sh [PRESET...]
#
# Tries tools/new_functor in a temporary copy of the tree. For each preset, builds and runs the new
# functor's tests and benchmark; those for a GPU are only built where there is none.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../tools/common.sh"
show_help_if_asked "$@"

readonly name=scaffold_trial_2d
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar -C "$root" --null --files-from=- --ignore-failed-read -c | tar -C "$copy" -x
cd "$copy"

fingerprint() { find . -type f -exec cksum {} + | sort | cksum; }

# expect_refusal WORDS ARGUMENT...
expect_refusal() {
  local words=$1 before message
  shift
  before=$(fingerprint)
  if message=$(tools/new_functor "$@" 2>&1); then fail "'$*' was accepted"; fi
  [[ $message == *"$words"* ]] || fail "expected '$words' for '$*', got: $message"
  [[ $(fingerprint) == "$before" ]] || fail "'$*' was refused, but changed the tree"
}

expect_refusal "expected one name"
expect_refusal "expected one name" two names
for bad in '' SoftSign soft-sign 2d soft_ soft__sign ../soft; do
  expect_refusal "not in snake_case" "$bad"
done
expect_refusal "softmax.cc exists" softmax
expect_refusal "has a target" tensor
expect_refusal "has a C++ type" activation_grad
expect_refusal "CMake reserves it" install

tools/new_functor $name >/dev/null
expect_refusal "is taken" $name
if command -v clang-format >/dev/null; then
  find . -name "$name*" -exec clang-format --dry-run --Werror {} +
fi

for preset in "$@"; do
  echo "== new_functor on $preset"
  # The flags of tools/test, so that ccache has all but the new files.
  flags=(-DWITH_TESTING=ON -DWITH_BENCHMARKS=ON)
  [[ -z ${CI:-} ]] || flags+=(-DSCULL_WERROR=ON)
  [[ $preset != cuda ]] || flags+=("-DCMAKE_CUDA_ARCHITECTURES=${CUDAARCHS:-90}")
  [[ $preset != hip ]] || flags+=("-DCMAKE_HIP_ARCHITECTURES=${HIPARCHS:-gfx90a}")
  # The GPU's benchmark is compiled but not linked: its program holds those of all functors.
  targets=("${name}_test" "${name}_bench")
  [[ $preset == cpu ]] || targets+=("${name}_gpu_test" "${name}_gpu_bench")

  cmake --preset "$preset" --log-level=WARNING "${flags[@]}" >/dev/null
  cmake --build "build/$preset" --parallel "$(nproc)" --target "${targets[@]}"
  ctest --preset "$preset" --tests-regex "^${name}_"
  "build/$preset/bin/${name}_bench" --benchmark_filter=/64x768 --benchmark_min_time=0.01
done
echo "new_functor: passed"
