"""A bounded load run against a real server on loopback."""

import io
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
import requests

from mdv_dash.web.page import Key
from mdv_dash.workspace.store import Store
from tests import planted
from tests.web.browser.dashboard import Server

USERS, ROUNDS = 10, 11


def click(session, url, wiring, id, results, row):
    """The request that a browser makes when a row is selected."""
    state = dict.fromkeys(Key) | {
        "analysis": id,
        "results": results,
        "row": row,
        "scored": "overall",
        "against": "mdv",
    }
    outputs = [
        dict(zip(("id", "property"), name.split("."), strict=True))
        for name in wiring["output"].strip(".").split("...")
    ]
    body = {"output": wiring["output"], "outputs": outputs, "changedPropIds": ["row.data"]}
    body |= {
        kind: [item | {"value": state.get(item["id"])} for item in wiring[kind]]
        for kind in ("inputs", "state")
    }
    response = session.post(f"{url}_dash-update-component", json=body, timeout=120)
    response.raise_for_status()
    return response.json()["response"]["row-title"]["children"]


def work(server, wiring, name):
    url = server.url
    table = planted.assays()
    table["Sample"] = name + table["Sample"]
    with requests.Session() as session:
        session.trust_env = False
        id = session.post(f"{url}upload", data=planted.csv_bytes(table), timeout=120).json()["analysis"]
        for _ in range(1_500):
            export = session.get(f"{url}a/{id}/scored.csv", timeout=120)
            if "not been analysed yet" not in export.text:
                break
            time.sleep(0.2)
        assert pd.read_csv(io.BytesIO(export.content))["Sample"].equals(table["Sample"])
        results = Store(server.folder).record(id).results
        assert click(session, url, wiring, id, results, planted.EXTREME).startswith(f"{name}S-0007 · ")
        assert click(session, url, wiring, id, results, 0).startswith(f"{name}S-0000 · ")


@pytest.mark.slow
def test_ten_users_at_once_get_their_own_data_and_memory_levels_off(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor(USERS) as users, requests.Session() as session:
        session.trust_env = False
        callbacks = session.get(f"{server.url}_dash-dependencies", timeout=120).json()
        wiring = next(callback for callback in callbacks if "row-reason" in callback["output"])
        memory = []
        for turn in range(ROUNDS):
            for done in [users.submit(work, server, wiring, f"u{user}t{turn}") for user in range(USERS)]:
                done.result()
            memory.append(psutil.Process(server.process.pid).memory_info().rss)
    assert memory[-1] < 1.1 * memory[ROUNDS // 2]
