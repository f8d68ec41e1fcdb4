"""Builds a planned precompiled header when a compile first needs it, and again when its headers change."""

from __future__ import annotations

import fcntl
import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from .commands import make_rule, prerequisites, shared_flags

DESCRIPTION = "set.json"
# gcc looks for NAME.gch when it is told to include NAME.
_FOR_CLANG, _FOR_GCC = "set.pch", "compiled.h.gch"


def ways_to_use(folder: Path) -> list[list[str]]:
    """Flags to try in turn. gcc makes the same object from the set's text, should it refuse the compiled form."""
    if (folder / _FOR_CLANG).exists():
        return [["-include-pch", str(folder / _FOR_CLANG)]]
    return [["-include", str(path)] for path in ((folder / _FOR_GCC).with_suffix(""), folder / "set.h")]


def is_built(folder: Path) -> bool:
    return (folder / _FOR_CLANG).exists() or (folder / _FOR_GCC).exists()


def precompile(folder: Path, command: list[str]) -> bool:
    """Build the set unless it is there. It is usable only if it reads nothing that its files would not."""
    description = json.loads((folder / DESCRIPTION).read_text())
    with (folder / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _drop_if_outdated(folder, description["headers"])
        if not is_built(folder) and not (folder / "failed").exists():
            _build(folder, command, description["headers"], description["clang"])
    return is_built(folder)


def file_stamp(path: str | Path) -> list[int] | None:
    try:
        found = os.stat(path)  # noqa: PTH116 - each compile asks this of thousands of headers
    except OSError:
        return None
    return [found.st_mtime_ns, found.st_size]


def _drop_if_outdated(folder: Path, headers: list[str]) -> None:
    """gcc would use a set whose headers have changed since."""
    stamp, now = folder / "stamp.json", json.dumps(list(map(file_stamp, headers)))
    if not stamp.exists() or stamp.read_text() != now:
        _remove(folder, _FOR_CLANG, _FOR_GCC, "failed")
        stamp.write_text(now)


def _build(folder: Path, command: list[str], headers: list[str], clang: bool) -> None:
    scratch = folder / "set.partial"
    inputs = [*(["-fpch-instantiate-templates"] if clang else []), "-x", "c++-header", str(folder / "set.h")]
    outputs = ["-MD", "-MT", "set", "-MF", str(folder / "set.d"), "-o", str(scratch)]
    result = subprocess.run([*shared_flags(command), "-c", *inputs, *outputs], stderr=subprocess.PIPE)
    if result.returncode > 0:
        (folder / "failed").write_bytes(result.stderr)
    elif result.returncode == 0:
        unplanned = set(map(os.path.realpath, _read_by(folder))) - set(map(os.path.realpath, headers))
        if unplanned:
            (folder / "failed").write_text("\n".join(["It reads unplanned headers:", *sorted(unplanned)]))
        else:
            scratch.replace(folder / (_FOR_CLANG if clang else _FOR_GCC))
    _remove(folder, scratch.name)


def _remove(folder: Path, *names: str) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            (folder / name).unlink()


def _read_by(folder: Path) -> list[str]:
    return [
        path
        for path in prerequisites((folder / "set.d").read_text())
        if not path.endswith(f"{folder.name}/set.h")
    ]


def complete_depfile(depfile: Path, folder: Path) -> None:
    """Make the object depend on the set's real headers, and not on the set."""
    rule = depfile.read_text()
    own = [path for path in prerequisites(rule) if f"pch/{folder.name}/" not in path]
    # clang spells what it read from the set as absolute paths; one spelling of each file is enough.
    here = f"{Path.cwd()}/"
    spelled = {
        os.path.normpath(path if path[0] == "/" else here + path): path for path in [*own, *_read_by(folder)]
    }
    depfile.write_text(make_rule(rule.partition(": ")[0], list(spelled.values())))
