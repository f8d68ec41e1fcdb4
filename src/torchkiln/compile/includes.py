"""What each source file really includes, and what its headers do with macros."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.compile.ninja import Unit
from torchkiln.compile.overloads import StdUse, read_std_use
from torchkiln.events import Notice
from torchkiln.fs import write_text
from torchkiln.inside.launcher import prerequisites, shared_flags

if TYPE_CHECKING:
    from torchkiln.job import Job

_MANY_FILES = 200
_SCANNER = "bin/clang-scan-deps"
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)[ \t]*(.*)", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class Text:
    """`prelude` is the definitions that open the file. `sets` is every other macro that it defines or drops;
    `sets_early` is those of them that come before its last include."""

    size: int
    guarded: bool
    prelude: tuple[str, ...]
    sets: frozenset[str]
    sets_early: frozenset[str]
    tests: frozenset[str]
    std: StdUse


def read_text(path: Path) -> Text:
    raw = path.read_text(errors="replace")
    code = _COMMENT.sub(" ", raw.replace("\\\n", " "))
    directives = [(kind, rest.strip()) for kind, rest in _DIRECTIVE.findall(code)]
    kinds = [kind for kind, _ in directives]
    opening = next((at for at, kind in enumerate(kinds) if kind != "define"), len(kinds))
    last_include = max((at for at, kind in enumerate(kinds) if kind == "include"), default=0)
    changes = [
        (at, name[0])
        for at, (kind, rest) in enumerate(directives)
        if kind in ("define", "undef") and (name := _NAME.match(rest))
    ]
    tested = {
        name
        for kind, rest in directives
        if kind in ("if", "ifdef", "ifndef", "elif")
        for name in _NAME.findall(rest)
    }
    has_guard = kinds[:2] == ["ifndef", "define"] and directives[1][1].split()[:1] == [directives[0][1]]
    return Text(
        size=len(raw),
        guarded=has_guard or ("pragma", "once") in directives,
        prelude=tuple(f"#define {rest}" for _, rest in directives[:opening]),
        sets=frozenset(name for _, name in changes),
        sets_early=frozenset(name for at, name in changes if opening <= at < last_include),
        tests=frozenset(tested - {"defined"}),
        std=read_std_use(code),
    )


def scan(job: Job, units: list[Unit]) -> dict[str, list[str]]:
    """The headers of each object, in the order of first inclusion. A file that does not preprocess is left out."""
    found: dict[str, list[str]] = {}
    base = job.runner.inside(job.build_dir)
    sources = {unit.output: os.path.normpath(unit.source) for unit in units}
    normal: dict[str, str] = {}
    rule: list[str] = []

    def on_line(line: str) -> None:
        rule.append(line)
        if line.endswith("\\\n"):
            return
        text = "".join(rule)
        rule.clear()
        if (output := text.partition(": ")[0].strip()) in sources:
            paths = (
                normal.get(path) or normal.setdefault(path, sys.intern(os.path.normpath(Path(base, path))))
                for path in prerequisites(text)
            )
            found[output] = [path for path in dict.fromkeys(paths) if path != sources[output]]

    if len(units) >= _MANY_FILES:
        job.emit(Notice(f"reading the includes of {len(units)} files, to plan precompiled headers"))
    job.attempt(_scanner(job, units), cwd=job.build_dir, on_line=on_line, logged=False)
    return found


def _scanner(job: Job, units: list[Unit]) -> list[str | Path]:
    """One command that prints a make rule for each file."""
    jobs, base = str(job.parallelism), job.runner.inside(job.build_dir)
    if job.effective["CMAKE_CXX_COMPILER_ID"] != "GNU" and (job.workspace.toolchain / _SCANNER).exists():
        database = job.workspace.headers / "scan.json"
        rows = [{"directory": base, "file": one.source, "arguments": [*one.command, "-w"]} for one in units]
        write_text(database, json.dumps(rows))
        return ["clang-scan-deps", "-j", jobs, "-compilation-database", database]
    # With a folder of its own, this run leaves the build's logs alone.
    lines = ["builddir = torchkiln-scan", "rule scan", "  command = $words", "  description = scanned"]
    for number, unit in enumerate(units):
        words = shlex.join([*shared_flags(unit.command), "-w", "-M", "-MT", unit.output, unit.source])
        lines += [f"build torchkiln-scan/{number}: scan", f"  words = {words.replace('$', '$$')}"]
    graph = job.workspace.headers / "scan.ninja"
    write_text(graph, "\n".join([*lines, ""]))
    return ["ninja", "-f", graph, "-j", jobs, "-k", "0"]
