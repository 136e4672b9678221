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
    monkeypatch.setattr(client.workspace, "analysis", lambda id: 1 / 0)
    broken = client.get(f"/a/{'0' * 32}/scored.csv")
    assert (broken.status_code, broken.text[:20]) == (500, "Something went wrong")
