import os
import signal
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty", reason="these tests need a POSIX terminal and signals")

# Hours of work, so a test that ends at all has interrupted it.
ENDLESS = """
import cdep, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts deaf to it.
study = cdep.simulate(genes=20000, sizes=[(30, 30)]).studies[0]
cdep.moderated_t(study)
threading.Timer(1, print, ["another thread ran"], {{"flush": True}}).start()
try:
    cdep.{}
except KeyboardInterrupt:
    print("interrupted")
"""
CALLS = [
    "rank_product(study, permutations=10_000_000, threads=1)",
    "rank_product(study, permutations=10_000_000, null='genes')",
    "permutation_t(study, permutations=10_000_000, variance='welch', threads=1)",
]


def start(call, stderr):
    command = [sys.executable, "-c", ENDLESS.format(call)]
    environment = os.environ | {"TERM": "xterm"}
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=stderr, text=True, env=environment
    )


@pytest.mark.parametrize("call", CALLS)
def test_kernels_release_the_gil_hear_ctrl_c_and_keep_logs_clean(call):
    with start(call, subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == "another thread ran\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30) == ("interrupted\n", "")
        finally:
            process.kill()


def test_ctrl_c_stops_the_kernels_of_studies_that_run_side_by_side():
    code = """
import cdep, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
studies, analyse = cdep.simulate(genes=5000).studies, cdep.meta.cdep
threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
try:
    analyse(studies, permutations=10_000_000)
except KeyboardInterrupt:
    for thread in set(threading.enumerate()) - {threading.main_thread()}:
        thread.join()
    print("all stopped")
"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=60) == b"all stopped\n"


@pytest.mark.parametrize(
    ("call", "label"),
    [
        (CALLS[0], b"Rank product of study1"),
        (
            "run([study, cdep.simulate(genes=20000, seed=1).studies[1]], None, permutations=10**7)",
            b"Studies",
        ),
    ],
)
def test_a_terminal_shows_progress(call, label):
    screen, terminal = pty.openpty()
    with start(call, terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"%" not in shown:
                shown += os.read(screen, 1024)
            assert label in shown
        finally:
            process.kill()
            os.close(screen)


def test_a_notebook_shows_progress_and_takes_it_away():
    import nbformat
    from nbclient import NotebookClient

    source = """
import time
from cdep._runtime import progress
with progress("<b>") as report:
    time.sleep(0.6)
    report(0.25)
"""
    notebook, updates = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), []

    class Watching(NotebookClient):
        def process_message(self, message, *rest):
            updates.extend(message["content"].get("data", {}).values())
            return super().process_message(message, *rest)

    Watching(notebook, timeout=120).execute()
    assert updates == ["", '<progress value="0.25"></progress> &lt;b&gt;', ""]
