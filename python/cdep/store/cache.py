"""Per-study results on disk, so that a rerun does only what is new.

An entry is a checksum, a line of JSON that lists its arrays, and their bytes. It appears by
renaming, so a reader never meets half of one, and a damaged entry counts as a missing one.
(A zip of arrays would do the same, but took most of a rerun's time to open.)
"""

import hashlib
import json
import math
import os
import shutil
import uuid
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from isal.isal_zlib import crc32

from cdep._arrays import Arrays
from cdep._core import VERSION
from cdep.genes.ids import Namespace
from cdep.meta.overlap import Roster
from cdep.model.decision import Decision
from cdep.per_study.evidence import Evidence
from cdep.per_study.step import Step, Work

FOLDER = "studies"
_DESCRIPTION = "description"
_ALIGNMENT = 8


@lru_cache
def algorithm_version() -> str:
    """A hash of the code that per-study results depend on: none outlives a change to it."""
    digest = hashlib.sha256(f"{VERSION} {np.__version__}".encode())
    package = Path(__file__).parents[1]
    for path in sorted(package.rglob("*")):
        if path.suffix in (".py", ".so", ".pyd"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def key_of(content: object) -> str:
    text = json.dumps([algorithm_version(), content], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:40]


@dataclass(frozen=True)
class Shelf:
    """The entries of one study. Without a folder, it keeps nothing."""

    folder: Path | None = None

    def load(self, label: str) -> Arrays | None:
        try:
            data = (self.folder / _file_name(label)).read_bytes() if self.folder else b""
        except OSError:
            return None
        if data[:4] != self._checksum(label, memoryview(data)[4:]):
            return None
        at, arrays = data.index(b"\n", 4) + 1, {}
        for name, kind, shape in json.loads(data[4:at]):
            at += -at % _ALIGNMENT
            arrays[name] = np.frombuffer(data, kind, math.prod(shape), at).reshape(shape)
            at += arrays[name].nbytes
        return arrays

    def store(self, label: str, arrays: Arrays) -> None:
        if self.folder is None:
            return
        listed = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
        data = bytearray(4) + json.dumps(listed).encode() + b"\n"
        for array in arrays.values():
            data += bytes(-len(data) % _ALIGNMENT)
            data += np.ascontiguousarray(array).data
        data[:4] = self._checksum(label, memoryview(data)[4:])
        scratch = self.folder / f"{uuid.uuid4().hex}.part"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(data)
            scratch.replace(self.folder / _file_name(label))
        except OSError as error:
            with suppress(OSError):
                scratch.unlink()
            warnings.warn(f"Results cannot be cached: {error.strerror}.", stacklevel=1)

    def _checksum(self, label: str, content: memoryview) -> bytes:
        """It covers the entry's place too, so that a sound entry under the wrong name fails."""
        place = f"{self.folder and self.folder.name} {label}".encode()
        return crc32(content, crc32(place)).to_bytes(4)

    def store_description(self, study: Evidence) -> None:
        described = {
            "key": study.key,
            "namespace": asdict(study.namespace),
            "roster": vars(study.roster),
            "decisions": list(map(vars, study.decisions)),
        }
        symbols = None if study.symbols is None else study.symbols.fillna("").tolist()
        texts = {"described": described, "genes": study.genes.tolist(), "symbols": symbols}
        encoded = {name: json.dumps(text).encode() for name, text in texts.items()}
        self.store(
            _DESCRIPTION, {name: np.frombuffer(text, "u1") for name, text in encoded.items()}
        )

    def load_evidence(self, name: str, steps: tuple[Step, ...]) -> Evidence | None:
        """The study with the results of `steps`, if all of them are here."""
        entry = self.load(_DESCRIPTION)
        results = {step: found for step in steps if entry and (found := self.load(repr(step)))}
        if entry is None or len(results) < len(steps):
            return None
        described = json.loads(entry["described"].tobytes())
        namespace, roster = (
            {name: tuple(v) if isinstance(v, list) else v for name, v in described[part].items()}
            for part in ("namespace", "roster")
        )
        return Evidence(
            name,
            described["key"],
            *_named_genes(entry["genes"].tobytes(), entry["symbols"].tobytes()),
            Namespace(**namespace),  # type: ignore[arg-type]
            Roster(**roster),
            tuple(Decision(**decision) for decision in described["decisions"]),
            results,
        )


def _file_name(label: str) -> str:
    return f"{hashlib.sha256(label.encode()).hexdigest()[:24]}.entry"


@lru_cache(8)
def _named_genes(genes: bytes, symbols: bytes) -> tuple["pd.Index[str]", "pd.Series[str] | None"]:
    """Studies on one platform have the same list, which is decoded once."""
    index, names = pd.Index(json.loads(genes), dtype=str, name="gene"), json.loads(symbols)
    return index, None if names is None else pd.Series([name or None for name in names], index)


@dataclass
class CachedWork(Work):
    shelf: Shelf = field(default_factory=Shelf)

    def result(self, step: Step) -> Arrays:
        if step not in self.done:
            found = self.shelf.load(repr(step))
            if found is None:
                self.shelf.store(repr(step), found := step.run(self))
            self.done[step] = found
        return self.done[step]


def usage(folder: Path) -> tuple[int, int]:
    """The number of files under `folder`, and their bytes."""
    sizes = [
        Path(root, name).lstat().st_size for root, _, names in os.walk(folder) for name in names
    ]
    return len(sizes), sum(sizes)


def clear_results(cache: Path) -> None:
    """Remove the studies' entries, and nothing else that the folder may hold."""
    for shelf in (cache / FOLDER).glob("[0-9a-f]" * 40):
        shutil.rmtree(shelf)
