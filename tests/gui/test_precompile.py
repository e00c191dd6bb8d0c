"""Tests that precompilation leaves no kernel to compile on first use."""

import json
import os
import subprocess
import sys

PRECOMPILE_SCRIPT = """
import importlib, json, pathlib
from numba.core.dispatcher import Dispatcher
import clusterviz
from clusterviz.gui.app.precompile import iter_compilation_stages

for _, run_stage in iter_compilation_stages():
    run_stage()
package_directory = pathlib.Path(clusterviz.__file__).parent
is_compiled = {}
for path in package_directory.rglob("*kernels.py"):
    module_name = ".".join(path.relative_to(package_directory.parent).with_suffix("").parts)
    for name, value in vars(importlib.import_module(module_name)).items():
        if isinstance(value, Dispatcher):
            is_compiled[f"{module_name}.{name}"] = bool(value.signatures)
print(json.dumps(is_compiled))
"""


def test_precompilation_compiles_every_kernel(tmp_path):
    # The cache must be empty, since loading a cached kernel does not compile its callees.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output(
        [sys.executable, "-c", PRECOMPILE_SCRIPT], env=environment, text=True
    )
    is_compiled = json.loads(output.splitlines()[-1])
    assert len(is_compiled) > 100
    assert [kernel_name for kernel_name in is_compiled if not is_compiled[kernel_name]] == []
