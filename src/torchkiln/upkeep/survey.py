"""Divides the cache into entries, each of which is kept or removed whole."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchkiln.cache import Cache
from torchkiln.fs import is_locked

WORKSPACES, PACKAGES, UNPACKED, LEFTOVERS = "workspaces", "packages", "unpacked", "leftovers"
# Forgetting a pin would move a branch on, and what torchkiln did not write is not its to delete.
PINS, OTHER = "pins", "other"
_SHA256 = "[0-9a-f]{64}"
_LEFTOVER = re.compile(rf"\.\w+\.partial|{_SHA256}\.incoming")


@dataclass(frozen=True)
class Entry:
    """`size` is on disk, and counts a file with several names once. `used` is a Unix time."""

    kind: str
    path: Path
    size: int
    used: float

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "path": str(self.path), "size": self.size, "used": int(self.used)}


def lock_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


def survey(cache: Cache) -> list[Entry]:
    """Packages come first, so a workspace's size leaves out the files that it shares with them."""
    stores = {
        cache.packages: (PACKAGES, r"[^.].*-.+-.+"),
        cache.work: (WORKSPACES, r".+-[0-9a-f]{8}"),
        cache.downloads: ("downloads", _SHA256),
        cache.sources: ("sources", _SHA256),
        cache.git: ("git", r"[0-9a-f]{24}\.git"),
        cache.costs: ("costs", r".+\.json"),
        cache.restored: ("restored", _SHA256),
        cache.unpacked: (UNPACKED, r"[0-9a-f]{16}"),
        cache.trash: (LEFTOVERS, r"[0-9a-f]{32}"),
    }
    whole = {
        cache.ccache: "ccache",
        cache.conda / "index": "indexes",
        cache.sources / "folders": "indexes",
        cache.locks: PINS,
    }

    def places(folder: Path) -> Iterator[tuple[str, Path]]:
        kind, names = stores.get(folder, (OTHER, ""))
        for path in _children(folder):
            # What lies behind a link may serve another cache, whose runs cannot be seen from here.
            if path.is_symlink():
                yield OTHER, path
            elif path in whole:
                yield whole[path], path
            elif path in stores or path == cache.conda:
                yield from places(path)
            elif folder in stores and _LEFTOVER.fullmatch(path.name):
                yield (OTHER if kind == UNPACKED and _is_unpacking(folder) else LEFTOVERS), path
            elif folder not in stores or path.suffix != ".lock":
                yield (kind if re.fullmatch(names, path.name) else OTHER), path

    seen: set[tuple[int, int]] = set()
    ordered = sorted(places(cache.root), key=lambda place: place[0] != PACKAGES)
    return [Entry(kind, path, _size(path, seen), _used(kind, path)) for kind, path in ordered]


def _is_unpacking(folder: Path) -> bool:
    """`torchkiln env` holds the lock of the entry that it writes, and no other."""
    return any(map(is_locked, folder.glob("*.lock")))


def packages_of(workspace: Path) -> set[str]:
    """The packages that are installed there. Packaging reads their licences from the cache."""
    return {path.stem for path in workspace.glob("*/conda-meta/*.json")}


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def _used(kind: str, path: Path) -> float:
    for stamp in (lock_of(path), path) if kind == WORKSPACES else (path,):
        with suppress(FileNotFoundError):
            return stamp.lstat().st_mtime
    return 0


def _size(top: Path, seen: set[tuple[int, int]]) -> int:
    total, waiting = 0, [str(top)]
    while waiting:
        # A running build adds and deletes files meanwhile.
        with suppress(OSError):
            status = os.lstat(path := waiting.pop())
            if status.st_nlink > 1:
                if (status.st_dev, status.st_ino) in seen:
                    continue
                seen.add((status.st_dev, status.st_ino))
            total += status.st_blocks * 512
            if stat.S_ISDIR(status.st_mode):
                waiting += [item.path for item in os.scandir(path)]
    return total
