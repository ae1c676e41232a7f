"""What holds for every command."""

import os
import signal
import subprocess
import sys

import cdep
import pytest
from cdep.cli import main
from click.testing import CliRunner
from geo_server import series_matrix

WAITING = """
import time
from cdep.cli import main

@main.command()
def wait():
    try:
        print("started", flush=True)
        time.sleep(60)
    finally:
        print("tidied")

main(["wait"])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_acts_as_ctrl_c():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WAITING], text=True, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        out, errors = process.communicate()
    assert (process.returncode, out, errors.strip()) == (1, "tidied\n", "Aborted!")


def test_output_in_a_code_page(write):
    arms = [("characteristics_ch1", ["agent: TGF-\u03b2"] * 2 + ["agent: 5 µM"] * 2)]
    done = subprocess.run(
        [sys.executable, "-m", "cdep", "inspect", write("a.txt", series_matrix(fields=arms))],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
        check=True,
    )
    assert "TGF-\\u03b2" in done.stdout
    assert "5 µM" in done.stdout


def test_running_out_of_memory(monkeypatch):
    monkeypatch.setattr(cdep, "simulate", lambda **_: bytearray(sys.maxsize // 2))
    done = CliRunner().invoke(main, ["demo"], catch_exceptions=False)
    assert done.exit_code == 1
    assert done.stderr.startswith("Error: There is not enough memory.")
    assert done.stderr.count("\n") == 1
