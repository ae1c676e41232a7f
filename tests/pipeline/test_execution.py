import multiprocessing
import socket
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import cdep
import pytest
import sheets
from cdep.meta.member import Member
from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, started as users start them."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, folder = f"tcp://127.0.0.1:{port}", tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=90, set_as_default=False))
        client.wait_for_workers(2, timeout=90)
        yield address, client, workers


def test_dask_gives_the_bytes_of_a_local_run(cluster, sheet, tmp_path, undisturbed):
    address, client, _ = cluster
    options = ["-o", tmp_path / "out", "--scheduler", address, "--no-cache"]
    subprocess.run([*sheets.CDEP, "run", sheet, *options], check=True)
    assert sheets.contents(tmp_path / "out") == undisturbed
    # Each study is read, and then tested; combining adds more.
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 8


def test_a_killed_dask_worker_changes_nothing(cluster, sheet, tmp_path, undisturbed):
    _, client, workers = cluster

    def die_in_the_first_study_to_come(marker):
        import os

        from cdep.per_study.rank_product import RankProductStep

        def run(*given, run=RankProductStep.run):
            try:
                marker.mkdir()
            except FileExistsError:
                return run(*given)
            os._exit(9)

        RankProductStep.run = run

    client.run(die_in_the_first_study_to_come, tmp_path / "died")
    cdep.run(sheet, tmp_path / "out", executor=client)
    assert {worker.poll() for worker in workers} == {9, None}
    assert sheets.contents(tmp_path / "out") == undisturbed


def test_a_cluster_without_workers_is_named(sheet):
    class Empty:
        def nthreads(self):
            return {}

        def get_executor(self, pure):
            return ThreadPoolExecutor(1)

    with pytest.warns(UserWarning, match="has no workers"):
        cdep.run(sheet, None, executor=Empty())


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "start", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]
)
def test_process_pools_work_after_the_kernels_have_run_here(sheet, tmp_path, undisturbed, start):
    with ProcessPoolExecutor(2, multiprocessing.get_context(start)) as pool:
        cdep.run(sheet, tmp_path / "out", executor=pool)
        whole_run = pool.submit(cdep.run, sheet, tmp_path / "inside", cache=False, threads=2)
        assert len(whole_run.result(120).studies) == 4
    assert sheets.contents(tmp_path / "out") == sheets.contents(tmp_path / "inside") == undisturbed


def test_workers_keep_to_one_thread_unless_told(sheet, monkeypatch):
    budgets, gather = [], Member.gather
    monkeypatch.setattr(Member, "gather", lambda m, n: budgets.append(n) or gather(m, n))
    with ThreadPoolExecutor(2) as pool:
        cdep.run(sheet, None, executor=pool, cache=False)
        cdep.run(sheet, None, executor=pool, threads=3, cache=False)
    assert budgets == [1] * 4 + [3] * 4
