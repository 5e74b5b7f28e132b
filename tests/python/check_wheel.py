"""Usage: check_wheel.py WHEEL, where that repaired wheel and NumPy are all that is installed."""

import re
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import programs

MANYLINUX = re.compile(r"ld-linux|lib(c|m|dl|rt|util|pthread|gcc_s|stdc\+\+|z)\.so")


def loaded_libraries():
    return {Path(path) for path in re.findall(r"/.*\.so.*", Path("/proc/self/maps").read_text())}


def check_sizes(wheel):
    files = zipfile.ZipFile(wheel).infolist()
    ours = sum(file.file_size for file in files if file.filename.startswith("scull/")) / 1e6
    whole = wheel.stat().st_size / 1e6
    print(f"{wheel.name}: {whole:.1f} MB, with {ours:.1f} MB of our own code when unpacked")
    assert whole < 25 and ours < 12
    assert {"scull/py.typed", "scull/_core.pyi"} <= {file.filename for file in files}
    mpi = [file.filename for file in files if re.search(r"/lib\w*mpi", file.filename)]
    assert mpi == ["scull/libscull_mpi.so"], "our plug-in, and not Open MPI itself"


def check_libraries():
    before = loaded_libraries()
    import scull

    with tempfile.TemporaryDirectory() as folder:
        model = scull.Model(programs.save_product(folder, "float64"))
    a = np.arange(4096.0).reshape(64, 64)
    assert (model.run({"a": a, "b": a})["c"] == a @ a).all()
    assert (scull.ops.gemm(a, a) == a @ a).all()  # which opens OpenBLAS

    added = loaded_libraries() - before
    assert any(path.match("scull_kernels.libs/libopenblas*") for path in added), added
    environment = Path(sys.prefix).resolve()
    for path in added:
        is_python = "lib-dynload" in path.parts
        assert is_python or path.is_relative_to(environment) or MANYLINUX.match(path.name), path


check_sizes(Path(sys.argv[1]))
check_libraries()
