"""The work tree: a snapshot on disk. Only files that differ are written, so Ninja rebuilds only what changed."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from torchkiln.errors import HostError
from torchkiln.fs import read_state, remove, write_state
from torchkiln.sources.folder import fingerprint
from torchkiln.sources.snapshot import (
    EXECUTABLE,
    LINK,
    Entry,
    Snapshot,
    blob_id,
    content_of,
    mode_of,
    refuse_unsafe_paths,
)

Scan = dict[str, os.stat_result]


class WorkTree:
    """Tells three kinds of file apart: the source's, the build's products, and the user's edits.

    `build_dir` may lie inside the tree; it is never looked at.
    """

    def __init__(self, root: Path, index: Path, build_dir: Path) -> None:
        self.root = root
        self._index = index
        self._build_dir = build_dir
        state = read_state(index) if root.is_dir() else {}
        self._written: dict[str, list[object]] = state.get("written", {})
        self._products: set[str] = set(state.get("products", ()))
        self._building: bool = state.get("building", False)
        self._writing: set[str] = set(state.get("writing", ()))

    def _save(self) -> None:
        state = {"written": self._written, "products": sorted(self._products), "building": self._building}
        build_dir = os.path.relpath(self._build_dir, self.root)
        write_state(self._index, state | {"writing": sorted(self._writing), "build_dir": build_dir})

    def scan(self) -> Scan:
        build_dir = str(self._build_dir)
        source_folders = {path[: path.rfind("/") + 1] for path in self._written}
        found = {}
        folders = [""] if self.root.is_dir() else []
        while folders:
            folder = folders.pop()
            for item in os.scandir(self.root / folder):
                name = folder + item.name
                if not item.is_dir(follow_symlinks=False):
                    found[name] = item.stat(follow_symlinks=False)
                elif item.path != build_dir and _matters(f"{name}/", source_folders):
                    folders.append(f"{name}/")
        return found

    def _identity(self, path: str, status: os.stat_result | None) -> list[object] | None:
        if status is None:
            return None
        record = self._written.get(path)
        if record and record[2] == fingerprint(status):
            return record[:2]
        return [blob_id(content_of(self.root / path)), mode_of(status.st_mode)]

    def _changed(self, disk: Scan) -> set[str]:
        """Files that are not as `sync` left them: changed, deleted or new."""
        changed = {
            path
            for path, record in self._written.items()
            if self._identity(path, disk.get(path)) != record[:2]
        }
        return changed | (disk.keys() - self._written.keys())

    def products(self) -> list[str]:
        """Files in the tree that are not the source's."""
        return sorted(self.scan().keys() - self._written.keys())

    def rewritten(self) -> list[str]:
        """Files of the source that changed while the last build ran. `sync` puts them back."""
        return sorted(self._products & self._written.keys())

    def edits(self, wanted: Snapshot, disk: Scan | None = None) -> list[str]:
        """The user's changes that `sync(wanted)` would lose. The two can share one scan."""
        disk = disk or self.scan()
        return sorted(
            path
            for path in self._edited(disk)
            if self._identity(path, disk.get(path)) != _identity_of(wanted.get(path))
        )

    def is_edited(self) -> bool:
        return bool(self._edited(self.scan()))

    def _edited(self, disk: Scan) -> set[str]:
        changed = self._changed(disk) - self._products - self._writing
        # If a build was killed before its products were recorded, new files are taken to be those.
        return changed & self._written.keys() if self._building else changed

    def sync(self, wanted: Snapshot, disk: Scan | None = None, *, clean: bool = False) -> bool:
        """Make the tree hold `wanted`, dropping edits. `clean` drops products too. True if anything changed."""
        refuse_unsafe_paths(wanted)
        disk = dict(disk or self.scan())
        if self._building:
            self._products |= disk.keys() - self._written.keys()
        self._products = (
            set() if clean else (self._products & disk.keys()) - self._written.keys() - wanted.keys()
        )
        stale = disk.keys() - wanted.keys() - self._products
        missing = [
            path
            for path, entry in wanted.items()
            if self._identity(path, disk.get(path)) != _identity_of(entry)
        ]
        self.root.mkdir(parents=True, exist_ok=True)
        self._building = False
        if stale or missing:
            self._writing = {*stale, *missing}
            self._save()
        for path in stale:
            remove(self.root / path)
            with suppress(OSError):
                for folder in Path(path).parents[:-1]:
                    (self.root / folder).rmdir()
        for path in missing:
            disk[path] = self._write(path, wanted[path])
        if missing:
            self._refuse_case_clash(wanted)
        self._written = {
            path: [entry.id, entry.mode, fingerprint(disk[path])] for path, entry in wanted.items()
        }
        self._writing = set()
        self._save()
        return bool(stale or missing)

    def _refuse_case_clash(self, wanted: Snapshot) -> None:
        seen: dict[str, str] = {}
        for path in wanted:
            twin = seen.setdefault(path.casefold(), path)
            if twin != path and os.path.samestat((self.root / twin).lstat(), (self.root / path).lstat()):
                message = f"the source has both {twin} and {path}, and this disk ignores case"
                raise HostError(message, "Put TORCHKILN_CACHE on a case-sensitive volume.")

    def _write(self, path: str, entry: Entry) -> os.stat_result:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        remove(target)
        if entry.mode == LINK:
            target.symlink_to(os.fsdecode(entry.read()))
        else:
            target.write_bytes(entry.read())
            target.chmod(0o755 if entry.mode == EXECUTABLE else 0o644)
        return target.lstat()

    @contextmanager
    def building(self, rescue: Path) -> Iterator[None]:
        """What appears or changes in the tree during this block is the build's product.

        It could also be an edit made while the build ran, so a changed source file is copied to `rescue`.
        """
        self._building = True
        self._save()
        try:
            yield
        finally:
            disk = self.scan()
            self._products = self._changed(disk)
            for path in self._products & self._written.keys() & disk.keys():
                (rescue / path).parent.mkdir(parents=True, exist_ok=True)
                remove(rescue / path)
                shutil.copy2(self.root / path, rescue / path, follow_symlinks=False)
            self._building = False
            self._save()


def has_edits(root: Path, index: Path) -> bool:
    """Whether deleting a tree would lose any work of the user's, whatever its recipe."""
    build_dir = Path(os.path.normpath(root / read_state(index).get("build_dir", "build")))
    return (root / ".git").exists() or WorkTree(root, index, build_dir).is_edited()


def _matters(folder: str, source_folders: set[str]) -> bool:
    """Bytecode, and a repository that the user starts in the tree, are neither edits nor products."""
    return not f"/{folder}".endswith(("/__pycache__/", "/.git/")) or any(
        other.startswith(folder) for other in source_folders
    )


def _identity_of(entry: Entry | None) -> list[object] | None:
    return None if entry is None else [entry.id, entry.mode]
