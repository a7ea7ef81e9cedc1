"""Other processors, other systems and other versions of the dependencies, as far as this machine can stand for them."""

import ast
import io
import json
import ntpath
import os
import platform
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from types import SimpleNamespace

import llvmlite.binding
import numpy as np
import pytest
import yaml
from conftest import PROJECT, labelled, noisy
from threadpoolctl import threadpool_limits

import mdsflow
from mdsflow.cli import main
from mdsflow.core import paths
from mdsflow.core.compiling.jit import targets_avx512
from mdsflow.inputs.delimited import _parse_with_pandas
from mdsflow.store import disk

PROCESSORS = {"haswell": "+avx2,+fma", "x86-64": ""}  # LLVM's names, with their features
MODELS = ["ordinal", "ratio", "interval", "spline"]
FITS = """
import json, sys
import numpy as np
from numba.core.registry import cpu_target
import mdsflow
from mdsflow.core.compiling import jit

jit.targets_avx512 = lambda: sys.argv[1] == "whole tiles"
delta = np.load("delta.npy")
results = [mdsflow.sweep(delta, [2, 3], model=model, starts=4, select=False, workers=1) for model in sys.argv[2:]]
_, name, features = cpu_target.target_context.codegen().magic_tuple()
print(json.dumps([name, features, [result.stress.min("start").values.tolist() for result in results]]))
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="the processor is not x86-64")
def test_kernels_for_avx2_and_for_plain_x86_64_give_the_same_stresses(tmp_path):
    """Where the machine's own code is for AVX2, the copy takes whole tiles, as the code for AVX-512 does."""
    delta = noisy(70, 3)
    np.save(tmp_path / "delta.npy", delta)
    host = llvmlite.binding.get_host_cpu_features()
    children = {}
    for name, features in PROCESSORS.items():
        if all(host.get(feature) for feature in re.findall(r"\w+", features)):
            target = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features, "MDSFLOW_CACHE": str(tmp_path / name)}
            strips = "whole tiles" if name == "haswell" and not targets_avx512() else "half tiles"
            command = [sys.executable, "-c", FITS, strips, *MODELS]
            children[name] = subprocess.Popen(command, cwd=tmp_path, env=os.environ | target, stdout=subprocess.PIPE)
    printed = {name: child.communicate()[0] for name, child in children.items()}

    here = [mdsflow.sweep(delta, [2, 3], model=model, starts=4, select=False).stress.min("start") for model in MODELS]
    for name, child in children.items():
        assert child.returncode == 0
        *target, stresses = json.loads(printed[name])
        assert target == [name, PROCESSORS[name]]
        np.testing.assert_allclose(stresses, here, rtol=1e-6)


@pytest.mark.parametrize("decimal", ".,")
def test_any_pandas_parses_floats_to_the_bit(decimal):
    rng = np.random.default_rng(0)
    numbers = rng.random(2000) * 10.0 ** rng.integers(-300, 300, 2000)
    line = ";".join(map(repr, numbers.tolist())).replace(".", decimal)
    (parsed,) = _parse_with_pandas((line,), ";", decimal)
    np.testing.assert_array_equal(parsed[1:], numbers)


def test_what_is_imported_is_declared_and_what_is_required_is_imported():
    def names(requirements):
        return {re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-") for requirement in requirements}

    modules = set()
    for source in (PROJECT / "mdsflow").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    imported = names(providers.get(module, [module])[0] for module in modules - sys.stdlib_module_names - {"mdsflow"})

    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = {name: listed for name, listed in project["optional-dependencies"].items() if name not in ("test", "lint")}
    optional = names(requirement for listed in extras.values() for requirement in listed)
    assert imported - optional == names(project["dependencies"])


def test_init_names_data_on_another_drive_by_its_whole_path(cli, tmp_path, monkeypatch):
    def from_another_drive(path, folder):
        return ntpath.relpath(f"D:{path}", f"C:{folder}")

    labelled(noisy()).to_csv("m.csv")
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=SimpleNamespace(relpath=from_another_drive)))
    assert cli("init", "m.csv").status == 0
    assert yaml.safe_load(Path("m.yaml").read_text("utf-8"))["input"]["path"] == (tmp_path / "m.csv").as_posix()


def test_on_windows_a_file_is_replaced_once_its_reader_has_closed_it(tmp_path, monkeypatch):
    refusals = [PermissionError(13, "in use")] * 2
    replace = Path.replace

    def replace_unless_open(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(disk, "_WAITS_FOR_READERS", (0, 0))
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    disk.write_file(tmp_path / "name.json", "new")
    assert (tmp_path / "name.json").read_text() == "new"

    refusals += [PermissionError(13, "in use")] * 3
    with pytest.raises(mdsflow.MdsflowError, match="in use"):
        disk.write_file(tmp_path / "name.json", "newer")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_on_windows_what_is_sent_to_a_file_is_utf8(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(main, "sys", SimpleNamespace(platform="win32", stdout=stdout))
    main._prepare_stdout()
    print("Łódź", end="", file=stdout, flush=True)
    assert stdout.buffer.getvalue() == "Łódź".encode()


def test_a_blas_that_is_loaded_late_is_held_to_one_thread():
    code = """
from mdsflow.core.blas import one_blas_thread
import numpy, threadpoolctl
with one_blas_thread():
    import scipy.sparse.linalg
    print({library["num_threads"] for library in threadpoolctl.threadpool_info() if library["user_api"] == "blas"})
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "{1}"


def test_distances_do_not_depend_on_the_number_of_blas_threads():
    table = np.random.default_rng(0).random((130, 211))
    found = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            found.append(mdsflow.read(table.T, distance="mahalanobis").to_numpy())
    np.testing.assert_array_equal(*found)
