#!/usr/bin/env bash
# Usage: tests/cmake/package_test.sh [PRESET]
#
# Uses scull as another project would: installed from build/PRESET (default cpu), which must be
# built, and through add_subdirectory. With the cpu preset, it also cuts a runtime down to LAC's
# operators and runs the model that tools/demo fetches. A further build lies in build/ while it
# runs, so that it finds the library's objects in ccache.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../tools/common.sh"
show_help_if_asked "$@"

readonly preset=${1:-cpu}
readonly build=$root/build/$preset
readonly max_runtime_bytes=3000000
[[ -f $build/CMakeCache.txt ]] || fail "there is no build in $build; run tools/test $preset"
work=$(mktemp -d)
sibling=$(mktemp -d "$build-XXXXXX")
trap 'rm -rf "$work" "$sibling"' EXIT
cd "$work"

quietly() { "$@" >log 2>&1 || fail "'$*' failed:"$'\n'"$(tail -n 40 log)"; }
expect_equal() { [[ $2 == "$3" ]] || fail "$1: expected '$3', got '$2'"; }

# configure SOURCE BINARY [FLAG...]. Paths under `base` are relative ones to ccache.
configure() {
  cmake -G Ninja --fresh -S "$1" -B "$2" -DCMAKE_PREFIX_PATH="$work/moved prefix" "${@:3}" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="env;CCACHE_BASEDIR=${base:-$work};CCACHE_NOHASHDIR=1;ccache"
}
compile() { quietly cmake --build "$@" --parallel "$(nproc)"; }

# configure_like_build SOURCE [FLAG...]: into `sibling`, with the flags that the build has.
configure_like_build() {
  base=$root quietly configure "$1" "$sibling" -DCMAKE_BUILD_TYPE=Release "${@:2}" \
    "-D$(grep ^SCULL_WERROR: "$build/CMakeCache.txt")"
}

check_softmax() {
  expect_equal "$1" "$("$1")" $'0.090 0.245 0.665\n0.500 0.500 0.000'
  # BLAS is opened by name when it is first used, so the program's strings would give it away.
  if { ldd "$1" && strings "$1"; } | grep -iE 'protobuf|openblas|cblas|libblas'; then
    fail "$1 uses only softmax, but links protobuf or BLAS"
  fi
}

install_and_move() {
  quietly cmake --install "$build" --prefix prefix
  expect_equal "files in install_manifest.txt" "$(grep -c '' "$build/install_manifest.txt")" \
    "$(find prefix -type f | wc -l)"
  mv prefix "moved prefix"
  if grep -rlF -e "$root" --include='*.cmake' --include='*.h' "moved prefix"; then
    fail "the package refers to the checkout"
  fi
  quietly "moved prefix/bin/scull" info
  cp -r "$root/examples" "$root"/tests/cmake/{functor,headers}_project .
}

test_headers() {
  quietly configure headers_project headers
  compile headers
  ninja -C headers -t deps >included
  grep -q inference/model.h included || fail "model.h is not among the installed headers"
  if grep -E '/(google|hwy|hip|cub|boost|nlohmann)/|/(cuda|cublas)[^/]*\.h|\.pb\.h' included; then
    fail "a public header exposes those"
  fi
}

test_examples() {
  quietly configure examples examples/build
  compile examples/build
  check_softmax examples/build/bin/softmax_rows
}

# expect_refusal WORDS FLAG...
expect_refusal() {
  if configure functor_project functor "${@:2}" >log 2>&1; then fail "'${*:2}' was accepted"; fi
  grep -qF "$1" log || fail "expected '$1' for '${*:2}', got: $(cat log)"
}

test_one_functor() {
  local no_protobuf=-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON
  quietly configure functor_project functor -DPROGRAM="$work/examples/softmax_rows.cc" \
    -DCOMPONENT=softmax $no_protobuf
  compile functor
  check_softmax functor/program
  expect_refusal Protobuf -DCOMPONENT=inference $no_protobuf
  expect_refusal "no library named softmin" -DCOMPONENT=softmin
  expect_refusal 'requested version "99"' -DCOMPONENT=softmax -DVERSION=99
}

test_subdirectory() {
  configure_like_build functor_project -DPROGRAM="$root/examples/softmax_rows.cc" \
    -DSCULL_SOURCE="$root" -DWITH_TESTING=ON -DCMAKE_DISABLE_FIND_PACKAGE_{gflags,GTest}=ON
  compile "$sibling"
  check_softmax "$sibling/program"
}

# report SCULL MODEL KEY
report() {
  "$1" inspect "$2" --json | python3 -c "import json, sys; print(json.load(sys.stdin)['$3'])"
}

test_lac_runtime() {
  local full="moved prefix/bin/scull" small=$sibling/bin/scull lac segment bytes
  lac=$("$(python_tools demo pip)/python" "$root/python/scull/lac/fetch.py")/seg_model

  configure_like_build "$root" -DSCULL_OPS="$(report "$full" "$lac/model" scull_ops)"
  compile "$sibling" --target segment scull_command
  for segment in examples/build/bin/segment "$sibling/bin/segment"; do
    expect_equal "$segment" "$("$segment" "$lac" 百度是一家高科技公司)" 百度/是/一家/高科技/公司
  done
  expect_equal "the small runtime's fusions" "$(report "$small" "$lac/model" fused_operators)" \
    "$(report "$full" "$lac/model" fused_operators)"
  quietly "$small" bench "$lac/model" --seconds=0.01 --optimize=false

  strip -o stripped "$sibling/bin/segment"
  bytes=$(stat -c %s stripped)
  echo "segment, stripped, with only LAC's operators: $bytes bytes"
  ((bytes < max_runtime_bytes)) || fail "that is not under $max_runtime_bytes"
}

install_and_move
test_headers
test_examples
test_one_functor
if [[ $preset == cpu ]]; then
  test_subdirectory
  test_lac_runtime
fi
echo "the package of $preset works"
