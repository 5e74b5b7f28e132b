#!/usr/bin/env bash
# Installs scull as its users do, outside the checkout. Run it through `tools/test wheel`, which
# puts the build tools on the PATH. The git URL gives the last commit, not the working tree.
set -euo pipefail
tests=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=tools/common.sh
source "$tests/../../tools/common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1
# Under the name that scikit-build-core picks, ccache would miss the objects of every other build.
export CXX=${CXX:-c++}
settings=(${CI:+--config-settings=cmake.define.SCULL_WERROR=ON})
build_wheel=(pip wheel --quiet --no-deps --no-build-isolation "${settings[@]}" "$root")

echo "A missing dependency"
if "${build_wheel[@]}" "--config-settings=build-dir=$scratch/build" \
  --config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_hwy=ON >log 2>&1; then
  fail "the wheel was built without Highway"
fi
grep -q 'sudo apt-get install libhwy-dev$' log || fail "no command to install Highway in: $(<log)"

echo "The repaired wheel"
"${build_wheel[@]}"
auditwheel repair ./*.whl >log 2>&1 || fail "$(<log)"
python -m venv clean
clean/bin/pip install --quiet wheelhouse/*.whl
clean/bin/python "$tests/check_wheel.py" wheelhouse/*.whl
clean/bin/scull --version
clean/bin/pip install --quiet pytest
clean/bin/pytest -p no:cacheprovider "$tests"

echo "A git URL"
python -m venv from_git
from_git/bin/pip install --quiet "${settings[@]}" "git+file://$root" pytest
from_git/bin/pytest -p no:cacheprovider "$tests/test_model.py"
