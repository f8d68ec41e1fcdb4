"""Remembers each file's includes, so that a build that resumes reads only those that may have changed."""

from __future__ import annotations

import json
from functools import cache
from typing import TYPE_CHECKING

from torchkiln.compile.includes import scan
from torchkiln.compile.ninja import Unit
from torchkiln.fs import digest, read_state, write_text
from torchkiln.inside.launcher.header_sets import file_stamp

if TYPE_CHECKING:
    from torchkiln.job import Job


def includes_of(job: Job, units: list[Unit]) -> dict[str, list[str]]:
    """What `scan` gives. A row holds while its command, its files and the names in the tree stay the same."""
    record = job.workspace.headers / "includes.json"
    names = digest(sorted(job.files))
    stamp = cache(lambda path: file_stamp(job.runner.outside(path)))
    before = read_state(record)
    rows: dict[str, tuple[str, list[str]]] = {}
    if before.get("names") == names:
        paths = list(before["stamps"])
        changed = {at for at, path in enumerate(paths) if before["stamps"][path] != stamp(path)}
        for output, (command, numbers) in before["rows"].items():
            if changed.isdisjoint(numbers):
                rows[output] = command, [paths[at] for at in numbers]

    commands = {unit.output: digest(unit.command) for unit in units}
    rows = {output: row for output, row in rows.items() if commands.get(output, row[0]) == row[0]}
    if unknown := [unit for unit in units if unit.output not in rows]:
        found = scan(job, unknown)
        for unit in unknown:
            if unit.output in found:
                rows[unit.output] = commands[unit.output], [unit.source, *found[unit.output]]
        stamps = {path: stamp(path) for _, read in rows.values() for path in read}
        number = {path: at for at, path in enumerate(stamps)}
        packed = {
            output: (command, [number[path] for path in read]) for output, (command, read) in rows.items()
        }
        write_text(record, json.dumps({"names": names, "stamps": stamps, "rows": packed}))
    return {output: rows[output][1][1:] for output in commands if output in rows}
