"""Per-study results on disk, so that a rerun does only what is new."""

import hashlib
import inspect
import json
import os
import shutil
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from cdep.model.decision import Decision
from cdep.model.design import Design
from cdep.model.evidence import Evidence, Excerpt, GeneNames, Namespace, Outline, Roster
from cdep.per_study.step import Step
from cdep.store.shelf import Entry, Named, Shelf

FOLDER = "studies"
_OUTLINE, _DESCRIPTION = "outline", "description"
_CODE = "_core.*.* _core.pyd affymetrix.py fdr.py study.py model/design.py model/e*.py sheet/*.py"
_CODE_FOLDERS = ("formats", "genes", "per_study", "prepare")
_SHELVES = "[0-9a-f]" * 40


@lru_cache
def algorithm_version() -> str:
    """A hash of the code and libraries behind a study's evidence. A step adds its own file."""
    digest = hashlib.sha256(" ".join(each.__version__ for each in (np, pd, scipy)).encode())
    package = Path(__file__).parents[1]
    for pattern in (*_CODE.split(), *(f"{folder}/**/*.py" for folder in _CODE_FOLDERS)):
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    digest.update(Path(__file__).read_bytes())
    return digest.hexdigest()


def key_of(content: object) -> str:
    text = json.dumps([algorithm_version(), content], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:40]


def label_of(step: Step) -> str:
    return f"{step!r} {_source_hash(inspect.getfile(type(step)))}"


@lru_cache
def _source_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@dataclass(frozen=True, eq=False)
class StoredEvidence(Evidence):
    def part(self, step: Hashable, name: str, genes: slice) -> NDArray[Any]:
        arrays = self.results[step]
        return arrays.part(name, genes) if isinstance(arrays, Entry) else arrays[name][..., genes]


def store_outline(shelf: Shelf, outline: Outline) -> None:
    roster, namespace = _plain(outline.roster), asdict(outline.namespace)
    texts = _encoded(outline={"roster": roster, "space": namespace, **outline.about})
    shelf.store(_OUTLINE, texts | (vars(outline.excerpt) if outline.excerpt else {}))


def load_outline(shelf: Shelf) -> Outline | None:
    if (entry := replace(shelf, lazy=False).load(_OUTLINE)) is None:
        return None
    shelf.touch()
    about = json.loads(entry["outline"].tobytes())
    namespace: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in about.pop("space").items()
    }
    excerpt = Excerpt(entry["genes"], entry["steps"]) if "steps" in entry else None
    return Outline(Namespace(**namespace), _roster(about.pop("roster")), about, excerpt)


def store_evidence(shelf: Shelf, study: Evidence, names: GeneNames) -> StoredEvidence:
    results = {step: shelf.store(label_of(step), arrays) for step, arrays in study.results.items()}
    if shelf.folder is not None:
        texts = [
            None if s is None else s.to_numpy(object, na_value="").tolist()
            for s in (names.symbols, names.former)
        ]
        described = [study.key, _plain(study.roster), list(map(vars, study.decisions))]
        shelf.store(_DESCRIPTION, _encoded(described=described, genes=[names.ids.tolist(), *texts]))
    return StoredEvidence(study.name, study.key, study.roster, study.decisions, results)


def load_results_of(shelf: Shelf, steps: tuple[Step, ...]) -> dict[Step, Named]:
    """Those of the steps' results that are here."""
    return {step: found for step in steps if (found := shelf.load(label_of(step))) is not None}


def load_evidence(
    shelf: Shelf, name: str, results: dict[Step, Named]
) -> tuple[StoredEvidence, GeneNames] | None:
    if (entry := replace(shelf, lazy=False).load(_DESCRIPTION)) is None:
        return None
    shelf.touch()
    key, roster, decisions = json.loads(entry["described"].tobytes())
    decided = tuple(Decision(**decision) for decision in decisions)
    return StoredEvidence(name, key, _roster(roster), decided, results), _names(
        entry["genes"].tobytes()
    )


def _encoded(**texts: object) -> dict[str, NDArray[Any]]:
    encoded = {name: json.dumps(text, default=np.generic.item) for name, text in texts.items()}
    return {name: np.frombuffer(text.encode(), "u1") for name, text in encoded.items()}


def _plain(roster: Roster) -> list[Any]:
    return [roster.samples, roster.design.to_json(), roster.fingerprints]


def _roster(plain: list[Any]) -> Roster:
    return Roster(tuple(plain[0]), Design.from_json(plain[1]), tuple(plain[2]))


@lru_cache(8)
def _names(encoded: bytes) -> GeneNames:
    """Studies on one platform have the same list, which is decoded once."""
    ids, *texts = json.loads(encoded)
    index = pd.Index(ids, dtype=str, name="gene")
    return GeneNames(
        index, *(t and pd.Series([s or None for s in t], index, object) for t in texts)
    )


def usage(folder: Path) -> tuple[int, int]:
    """The number of files under `folder`, and their bytes."""
    sizes = list(_sizes(folder))
    return len(sizes), sum(sizes)


def _sizes(folder: Path) -> Iterator[int]:
    for root, _, names in os.walk(folder):
        for name in names:
            # Another run may be trimming too.
            with suppress(FileNotFoundError):
                yield Path(root, name).lstat().st_size


def trim(cache: Path, size: int) -> None:
    """Remove the results that were used longest ago, until the rest fit in `size` bytes."""
    shelves = []
    for shelf in (cache / FOLDER).glob(_SHELVES):
        with suppress(FileNotFoundError):
            shelves.append((shelf.stat().st_mtime_ns, shelf))
    kept = 0
    for _, shelf in sorted(shelves, reverse=True):
        kept += max(usage(shelf)[1], 1)
        if kept > size:
            with suppress(FileNotFoundError):
                shutil.rmtree(shelf)
