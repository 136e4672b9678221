import io
import mimetypes

import pandas as pd
import pytest

from mdv_dash.backend.tables.limits import MAX_BYTES
from tests import planted


def uploaded(client, name):
    id = client.post("/upload", query_string={"name": name}, data=planted.csv_bytes(planted.assays())).json[
        "analysis"
    ]
    assert client.workspace.job(id).ended.wait(300)
    return id


def test_a_file_name_is_neither_a_path_nor_a_header(client_of, tmp_path):
    client = client_of()
    id = uploaded(client, '../..\\my "table"\r\nX-Extra: 1.csv')
    assert {path.parent.name for path in tmp_path.rglob("*") if path.is_file()} == {id}
    response = client.get(f"/a/{id}/scored.csv")
    assert response.headers["Content-Disposition"] == "attachment; filename=my-table-X-Extra-1-scored.csv"
    assert response.text.count("\n") == 301


def test_an_upload_past_the_limit_is_refused_before_it_is_read(client_of):
    client = client_of()
    response = client.post("/upload", data=b"a", environ_overrides={"CONTENT_LENGTH": str(MAX_BYTES + 1)})
    assert (response.status_code, "GB" in response.text) == (400, True)
    assert list(client.workspace.store.folder.iterdir()) == []


def test_errors_are_sentences_and_never_tracebacks(client_of, monkeypatch):
    client = client_of()
    missing = client.get(f"/a/{'0' * 32}/scored.csv")
    assert (missing.status_code, missing.text[:20]) == (404, "There is no analysis")
    id = uploaded(client, "assays.csv")
    monkeypatch.setattr(client.workspace, "analysis", lambda id: 1 / 0)
    broken = client.get(f"/a/{id}/scored.csv")
    assert (broken.status_code, broken.text[:20]) == (500, "Something went wrong")


def test_the_page_is_told_of_the_quota_before_it_uploads(client_of):
    client = client_of()
    client.workspace.store.quota = 2e6
    assert client.get("/room?bytes=1000").json == {}
    assert "at most 0.002 GB" in client.get("/room?bytes=3000000").json["refusal"]
    assert client.post("/upload", data=b"a\n" * 1_500_000).status_code == 507
    assert list(client.workspace.store.folder.iterdir()) == []


@pytest.mark.parametrize("edit", [{"value": "maybe"}, {"field": "other"}, {"lines": ["x"]}, {"lines": 5}, 5])
def test_a_malformed_edit_is_refused(client_of, edit):
    client = client_of()
    id = uploaded(client, "assays.csv")
    assert client.post(f"/a/{id}/sync", json={"sheet": "", "edit": edit}).status_code == 400
    assert client.post(f"/a/{id}/sync", json={"sheet": ""}).json["revision"] == 0


def test_a_correction_is_checked_counts_once_and_reaches_the_exports(client_of):
    client = client_of()
    id = uploaded(client, "assays.csv")
    line = planted.EXTREME + 2

    def send(**edit):
        edit = {"sheet": "", "field": "correction", "lines": [line], "column": "Lead"} | edit
        return client.post(f"/a/{id}/sync", json={"sheet": "", "edit": edit})

    assert "Lead holds numbers" in send(how="typed", value="ten").text
    assert "run again" in send(how="suggested", results="an earlier run").text
    assert send(how="typed", value="9.50", id="one").json["changes"] == [[line, "cell Lead", "9.5"]]
    assert send(how="typed", value="9.50", id="one").json["revision"] == 1
    send(field="mark", value="confirmed", lines=[line, line + 1])

    def lead(export):
        return pd.read_csv(io.BytesIO(client.get(f"/a/{id}/{export}").data), index_col=0)["Lead"]

    assert [lead(f"{name}.csv")["S-0007"] for name in ("scored", "corrected", "cleaned")] == [100, 9.5, 9.5]
    assert (len(lead("corrected.csv")), "S-0008" in lead("cleaned.csv")) == (300, False)
    send(how="none")
    assert client.get(f"/a/{id}/changes.csv").text == "row,line,column,old,new,note\n"


def test_scripts_are_scripts_whatever_the_system_calls_them(client_of):
    mimetypes.add_type("text/plain", ".js")
    assert client_of().get("/assets/keys.js").mimetype == "text/javascript"
