import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cdep

ROOT = Path(__file__).parents[1]


def test_the_tutorial_runs_as_written(data, server, tmp_path, monkeypatch):
    server.add_arthritis(data)
    shutil.copy(data / "annotation" / "ReactomePathways.gmt", tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        program = ["bash", "-e"] if language == "sh" else [sys.executable]
        subprocess.run([*program, "-c", code], cwd=tmp_path, check=True)
    results = cdep.load_results(tmp_path / "arthritis")
    up = results["cdep"].significant().query("direction == 'up'")
    assert {"CXCL13", "CXCL9", "ADAMDEC1"} <= set(up["symbol"])
    assert {"enrichment", "leave_one_out_rhodes"} <= set(results.tables)
    assert (tmp_path / "CXCL13.pdf").read_bytes().startswith(b"%PDF")


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            text = target.read_text("utf-8") if anchor and target.exists() else ""
            headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
