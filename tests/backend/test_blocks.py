import os
import socket
import sys
import threading
import uuid

import numpy as np
import pytest
from distributed import LocalCluster
from joblib import parallel_config
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from mdv_dash import MDV
from mdv_dash.backend import blocks
from mdv_dash.backend.blocks import one_blas_thread, run_blocks, workers
from mdv_dash.backend.errors import Cancelled, MDVDashError, SettingsError
from mdv_dash.backend.neighbors.tree import build_tree
from mdv_dash.backend.progress import checkpoint, listening, report, stage


def local_cluster(n_workers):
    return LocalCluster(
        n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster.scheduler_address


def test_results_come_in_order_with_progress():
    heard = []
    with listening(lambda fraction, label: heard.append(fraction)):
        assert run_blocks(pow, [(i, 2) for i in range(4)]) == [0, 1, 4, 9]
    assert heard == [0, 0.25, 0.5, 0.75, 1, 1]


def test_a_checkpoint_repeats_the_last_report():
    heard = []
    with listening(lambda *news: heard.append(news)), stage(0.5, 1, "half"):
        report(0.5)
        checkpoint()
        assert heard[-2:] == [(0.75, "half")] * 2


def test_n_jobs_sets_the_threads():
    meeting = threading.Barrier(3, timeout=30)
    with workers(3):
        assert sorted(run_blocks(meeting.wait, [()] * 3)) == [0, 1, 2]
    with parallel_config(n_jobs=1), workers(-1):
        assert set(run_blocks(threading.get_ident, [()] * 8)) == {threading.get_ident()}


@pytest.mark.filterwarnings("error")
def test_a_cancel_drops_the_waiting_tasks():
    started, cancelled = [], threading.Event()

    def work(task):
        started.append(task)
        if task:
            cancelled.wait(30)

    def cancel(fraction, label):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled), workers(2), listening(cancel):
        run_blocks(work, [(task,) for task in range(100)])
    cancelled.set()
    assert len(started) < 10


def test_a_failing_task_raises_its_own_error():
    with pytest.raises(ZeroDivisionError):
        run_blocks(divmod, [(1, 1), (1, 0), (1, 1)])


@pytest.mark.parametrize("algorithm", ["exact", "fast"])
def test_a_fit_reports_steady_progress(algorithm):
    heard = []
    with listening(lambda fraction, label: heard.append(fraction)):
        MDV(algorithm=algorithm).fit(np.random.default_rng(0).normal(size=(2000, 3)))
    assert np.diff(heard).min() > -1e-9
    assert np.diff(heard).max() < 0.3


@pytest.mark.parametrize("algorithm", ["exact", "fast"])
def test_a_dask_cluster_gives_equal_scores(cluster, algorithm):
    X = np.random.default_rng(0).normal(size=(2000, 3)).round(1)
    with workers(scheduler=cluster):
        scores = MDV(algorithm=algorithm).fit(X).scores_
    assert_array_equal(scores, MDV(algorithm=algorithm).fit(X).scores_)


def test_dask_runs_blocks_on_its_workers_and_sends_shared_arrays_once(cluster):
    def where(tree):
        return os.getpid(), vars(tree).setdefault("copy", uuid.uuid4())

    with workers(2, cluster):
        copies = set(run_blocks(where, [(build_tree(np.ones((10_000, 4))),)] * 40))
    assert len(copies) <= 4
    assert os.getpid() not in dict(copies)


def test_a_worker_that_dies_costs_a_retry(tmp_path):
    def work(table, task):
        if task == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return table[task]

    table = np.arange(100_000)
    with local_cluster(1) as alone, workers(scheduler=alone.scheduler_address):  # It has the only copy.
        assert run_blocks(work, [(table, task) for task in range(30)]) == list(range(30))
    assert (tmp_path / "died").exists()


def test_a_cluster_that_keeps_losing_a_task_is_given_up(cluster):
    def work():
        raise ConnectionResetError

    with pytest.raises(MDVDashError, match="keeps losing"), workers(scheduler=cluster):
        run_blocks(work, [()] * 2)


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_a_scheduler_that_cannot_work_is_named(monkeypatch):
    monkeypatch.setattr(blocks, "CONNECT_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(SettingsError, match="No Dask scheduler answers"), workers(scheduler=address):
            pass
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, "distributed", None)
            with pytest.raises(SettingsError, match="not installed"), workers(scheduler=address):
                pass
    with (
        local_cluster(0) as empty,
        pytest.raises(SettingsError, match="has no workers"),
        workers(scheduler=empty.scheduler_address),
    ):
        pass
