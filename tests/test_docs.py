"""The manual's code runs, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import LocalCluster

from tests import planted

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    planted.assays().assign(Batch=[1, 2, 3] * 100).to_csv("assays.csv", index=False)
    names = {}
    for language, code in blocks(page):
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
            continue
        with ExitStack() as stack:
            if "tcp://HOST:8786" in code:
                cluster = stack.enter_context(
                    LocalCluster(n_workers=1, processes=False, dashboard_address=None)
                )
                code = code.replace("tcp://HOST:8786", cluster.scheduler_address)
            exec(code, names)
    assert names or len(list(tmp_path.iterdir())) > 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
