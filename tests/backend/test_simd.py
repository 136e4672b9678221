"""The kernels answer to their twins also uncompiled, and when compiled for a plain processor."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mdv_dash.backend import simd

TWINS = [
    "mdv/test_exact.py::test_scores_and_profile_match_the_definition",
    "mdv/test_exact.py::test_scores_match_the_twin_when_distances_tie",
    "mdv/test_fast.py::test_the_first_level_matches_the_definition",
    "neighbors/test_search.py::test_neighbours_match_brute_force",
]


@pytest.mark.parametrize(
    ("settings", "tests"),
    [
        ({"NUMBA_DISABLE_JIT": "1"}, TWINS),
        ({"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}, TWINS[-1:]),
    ],
    ids=["uncompiled", "generic processor"],
)
def test_twins_agree(settings, tests):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    run = subprocess.run(
        command, cwd=Path(__file__).parent, env=os.environ | settings, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout


def test_a_change_to_the_vectors_alone_compiles_kernels_again(tmp_path):
    source = Path(simd.__file__).read_text()
    (tmp_path / "user.py").write_text(
        "from simd import kernel, splat, total\n@kernel\ndef lanes():\n    return total(splat(1.0))\n"
    )
    for width in (64, 8):
        (tmp_path / "simd.py").write_text(source.replace("WIDTH = 64", f"WIDTH = {width}"))
        command = [sys.executable, "-c", "import user; print(user.lanes())"]
        assert float(subprocess.check_output(command, cwd=tmp_path)) == width
