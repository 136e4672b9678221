"""Write this version's fixtures to tests/data/stored, before it is released.

python -m tests.workspace.store_fixtures
"""

import io
import json
import shutil
import tempfile
from pathlib import Path

from mdv_dash import Settings
from mdv_dash.backend.baseline import file
from mdv_dash.examples.tables import sensors
from mdv_dash.workspace import record
from mdv_dash.workspace.review import Edit
from mdv_dash.workspace.workspace import Workspace
from tests import planted
from tests.workspace.helpers import added, finished, mark, marks_of

STORED = Path(__file__).parents[1] / "data" / "stored"


def next_week():
    """For the baseline of `reviewed`: other units, the finding that it dismissed, and a new one."""
    table = planted.accepted(60, seed=1)
    table.loc[5, "Lead"], table.loc[6, ["Zinc", "Iron"]] = 26, [11, 9]
    return table.assign(pH=(table["pH"] * 100).round(2))


def reviewed(workspace):
    table = planted.accepted(200)
    table.loc[3, "Lead"], table.loc[4, "pH"], table.loc[8, "Iron"] = 27, -999, 1e4
    id = added(workspace, table, log=["Zinc"], ranges={"Zinc": (0, 50)}, exclude=[12], cutoff=3.5)
    mark(workspace, id, [3], mark="dismissed", note="the old mine, µg/L")
    mark(workspace, id, [8], mark="confirmed")
    workspace.store.review(id).apply(
        Edit(cells={(4 + 2, "pH"): "", (20, "Site"): "south", (21, "Lead"): "9.5"})
    )
    return id


def keep_analysis(workspace, id, name):
    analysis = workspace.analysis(id)
    names = dict(zip(analysis.table.lines.tolist(), analysis.table.cells.iloc[:, 0], strict=True))
    shown = {
        "rows": list(names.values()),
        "measured": analysis.table.named("measurement"),
        "review": {names[line]: entry for line, entry in marks_of(workspace, id).items()},
        "corrections": [[*cell, text] for cell, text in workspace.store.review(id).corrections("").items()],
    }
    home = shutil.copytree(workspace.store.folder / id, STORED / f"format-{record.FORMAT}-{name}")
    (home / "shown.json").write_text(json.dumps(shown) + "\n")


def main(workspace):
    keep_analysis(workspace, first := reviewed(workspace), "reviewed")

    log = sensors().query("Station == 'Harbour'").iloc[130:330, :4]
    mark(workspace, id := added(workspace, log, roles={"Station": "label"}), [101], mark="confirmed")
    keep_analysis(workspace, id, "log")

    finished(workspace.make_baseline(first, "Assays", "me"))
    (about,) = workspace.baselines.of("me")
    shutil.copytree(workspace.baselines.folder / about.id, STORED / f"baseline-{file.FORMAT}")

    upload = io.BytesIO(planted.csv_bytes(next_week()))
    id = workspace.add("week.csv", "me", upload, Settings(), against=workspace.baseline(about.id, "me"))
    finished(workspace.job(id))
    mark(workspace, id, [6], mark="confirmed", note="retest")
    keep_analysis(workspace, id, "batch")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Workspace(Path(folder)))
