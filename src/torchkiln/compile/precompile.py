"""Plans precompiled headers from the tree's real includes, for the launcher to build and use."""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from torchkiln.compile.header_sets import HeaderSet, choose_sets, weight
from torchkiln.compile.includes import Text, read_text
from torchkiln.compile.ninja import Unit, generator_objects, stale_objects, units
from torchkiln.compile.overloads import Overloads
from torchkiln.compile.scan_record import includes_of
from torchkiln.events import Notice
from torchkiln.fs import digest, read_state, remove, write_state, write_text
from torchkiln.inside.launcher import shared_flags
from torchkiln.inside.launcher.header_sets import DESCRIPTION
from torchkiln.plan.condition import within

if TYPE_CHECKING:
    from torchkiln.job import Job

_CXX = (".cc", ".cpp", ".cxx")
_FEWEST_FILES = 4
# clang must have -fpch-instantiate-templates, and gcc must be able to load a set at any address.
_OLDEST_COMPILERS = {"Clang": "11", "AppleClang": "12.0.5", "GNU": "12"}
_REVISION = 2


def plan_headers(job: Job) -> None:
    """The plan depends on the tree and the flags alone, never on what happens to be stale or cached."""
    oldest = _OLDEST_COMPILERS.get(job.effective["CMAKE_CXX_COMPILER_ID"])
    if not (
        job.build.facts.accelerate
        and oldest
        and within(job.effective["CMAKE_CXX_COMPILER_VERSION"], f">={oldest}")
    ):
        return
    stale = stale_objects(job)
    planner = _Planner(job)
    plan_file = job.workspace.headers / "plan.json"
    before = read_state(plan_file)
    every = units(job)
    # A cold build compiles these before there is a plan, so they never get a set: it would change their bytes.
    early = generator_objects(job, (unit.output for unit in every))
    candidates = [unit for unit in every if unit.output not in early and planner.can_share(unit)]
    if len(candidates) < _FEWEST_FILES:
        candidates = []
    objects = digest(_REVISION, [unit.output for unit in candidates])
    known = before.get("fingerprints", {})
    changed = [unit for unit in candidates if unit.output in stale]
    if before.get("objects") != objects or not planner.agrees(changed, known):
        sets = planner.plan(candidates)
        for output in known:
            if before["sets"].get(output) != sets.get(output):
                remove(job.build_dir / output)
        write_state(plan_file, {"sets": sets, "fingerprints": planner.fingerprints, "objects": objects})
        if sets:
            job.emit(
                Notice(
                    f"{len(sets)} of {len(candidates)} C++ files share {len(set(sets.values()))} precompiled headers"
                )
            )
    _drop_unused(job, set(read_state(plan_file)["sets"].values()))


def _drop_unused(job: Job, wanted: set[str]) -> None:
    for folder in job.workspace.headers.glob("*/"):
        remove(folder / "failed" if folder.name in wanted else folder)


class _Planner:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._root = f"{job.runner.inside(job.workspace.root)}/"
        self._own = tuple(f"{job.runner.inside(path)}/" for path in (job.workspace.source, job.build_dir))
        self._texts: dict[str, Text] = {}
        self._summaries: dict[str, str] = {}
        self._includes: dict[str, list[str]] = {}
        self.fingerprints: dict[str, str | None] = {}

    def can_share(self, unit: Unit) -> bool:
        forces_header = any(word.startswith(("-include", "-imacros")) for word in unit.command)
        exists = self._job.runner.outside(unit.source).is_file()
        return unit.source.endswith(_CXX) and "-x" not in unit.command and not forces_header and exists

    def _text(self, path: str) -> Text:
        if path not in self._texts:
            self._texts[path] = read_text(self._job.runner.outside(path))
        return self._texts[path]

    def _flags(self, unit: Unit) -> tuple[str, ...]:
        return tuple(word.replace(self._root, "") for word in shared_flags(unit.command))

    def _summary(self, path: str) -> str:
        if path not in self._summaries:
            text = self._text(path)
            facts = weight(text.size), text.guarded, sorted(text.sets), sorted(text.tests)
            std = sorted(text.std.adds), sorted(text.std.calls), sorted(text.std.includes)
            self._summaries[path] = digest(path.removeprefix(self._root), facts, std)[:16]
        return self._summaries[path]

    def _scan(self, wanted: list[Unit]) -> None:
        if new := [unit for unit in wanted if unit.output not in self.fingerprints]:
            self._includes |= includes_of(self._job, new)
        for unit in new:
            source, headers = self._text(unit.source), self._includes.get(unit.output)
            facts = self._flags(unit), source.prelude, sorted(source.sets_early)
            self.fingerprints[unit.output] = (
                None if headers is None else digest(facts, "".join(map(self._summary, headers)))
            )

    def agrees(self, changed: list[Unit], known: dict[str, str | None]) -> bool:
        """Whether all that planning reads of these files is as it was."""
        self._scan(changed)
        return all(self.fingerprints[unit.output] == known.get(unit.output, "") for unit in changed)

    def plan(self, candidates: list[Unit]) -> dict[str, str]:
        groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Unit]] = defaultdict(list)
        self._scan(candidates)
        for unit in candidates:
            if unit.output in self._includes:
                groups[self._flags(unit), self._text(unit.source).prelude].append(unit)
        own = (path for path in set().union(*self._includes.values()) if path.startswith(self._own))
        overloads = Overloads({path: self._text(path).std for path in own})
        assigned: dict[str, str] = {}
        for (flags, prelude), group in groups.items():
            if len(group) >= _FEWEST_FILES:
                includes = {unit.output: self._includes[unit.output] for unit in group}
                weights = {path: weight(self._text(path).size) for path in set().union(*includes.values())}
                for header_set in choose_sets(includes, weights):
                    name = self._write(header_set, group[0], flags, prelude)
                    safe = (
                        unit
                        for unit in group
                        if unit.output in header_set.files
                        and self._keeps_macros(unit, header_set)
                        and not overloads.differ(includes[unit.output], header_set.headers)
                    )
                    assigned |= {unit.output: name for unit in safe}
        return assigned

    def _keeps_macros(self, unit: Unit, header_set: HeaderSet) -> bool:
        """A set is read first. No macro that it tests may be one that the file, or a header of the project
        outside the set, would have changed by then."""
        shared = set(header_set.headers)
        changed = set(self._text(unit.source).sets_early)
        for path in self._includes[unit.output]:
            text = self._text(path)
            if path not in shared:
                if path.startswith(self._own):
                    changed |= text.sets
            elif not changed.isdisjoint(text.tests):
                return False
        return True

    def _write(
        self, header_set: HeaderSet, unit: Unit, flags: tuple[str, ...], prelude: tuple[str, ...]
    ) -> str:
        folders = self._search_path(unit)
        names = filter(None, (self._spelling(path, folders) for path in header_set.headers))
        text = "\n".join([*prelude, *(f"#include <{name}>" for name in names), ""])
        folder = self._job.workspace.headers / digest(flags, text)[:16]
        write_text(folder / "set.h", text)
        clang = self._job.effective["CMAKE_CXX_COMPILER_ID"] != "GNU"
        write_state(folder / DESCRIPTION, {"headers": header_set.headers, "clang": clang})
        return folder.name

    def _search_path(self, unit: Unit) -> list[str]:
        base = PurePosixPath(self._job.runner.inside(self._job.build_dir))
        joined = [word[2:] for word in unit.command if word.startswith("-I") and len(word) > 2]
        apart = [
            after
            for word, after in zip(unit.command, unit.command[1:], strict=False)
            if word in ("-I", "-isystem")
        ]
        return [f"{os.path.normpath(base / folder)}/" for folder in joined + apart]

    def _spelling(self, path: str, folders: list[str]) -> str | None:
        """How to include a header by itself, or None for one that only another header may include."""
        name = PurePosixPath(path)
        if (
            not name.suffix
            and "c++" in name.parts[-3:-1]
            and not name.name.startswith("_")
            and name.parent.name[0] in "cv0123456789"
        ):
            return name.name
        if not self._text(path).guarded or not path.startswith(self._own):
            return None
        for spelled in sorted(
            (path.removeprefix(folder) for folder in folders if path.startswith(folder)), key=len
        ):
            first = next(folder for folder in folders if self._job.runner.outside(folder + spelled).is_file())
            if first + spelled == path:
                return spelled
        return None
