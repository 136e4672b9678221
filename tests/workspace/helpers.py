import io

from mdv_dash import Settings
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.review import Edit
from tests import planted


def finished(job):
    assert job.ended.wait(300)
    return job


def added(workspace, table=None, **settings):
    upload = io.BytesIO(planted.csv_bytes(planted.assays() if table is None else table))
    id = workspace.add("assays.csv", "me", upload, Settings(**settings))
    finished(workspace.job(id))
    return id


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mark(workspace, id, rows, **values):
    analysis = workspace.analysis(id)
    for field, value in values.items():
        workspace.store.review(id).apply(Edit(sheet_of(analysis), analysis.table.lines[rows], field, value))


def marks_of(workspace, id):
    return workspace.marks(id, workspace.analysis(id))
