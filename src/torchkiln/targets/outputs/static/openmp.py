"""The OpenMP runtime of the static libtorch, in a form that cannot be mixed with a program's own.

A parallel region that one runtime starts, and whose work another divides, does that work once in every thread.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.core.fs import write_text
from torchkiln.core.shipped import PAYLOAD

if TYPE_CHECKING:
    from torchkiln.engine.executor import Executor

RUNTIME = "libgomp.a"
_FORK = "__kmpc_fork_call"
# For the link that joins torch's objects. It sends their regions to the adapter, and leaves the name to the program.
TO_ADAPTER = f"--wrap={_FORK}"
# OpenBLAS asks for the number of threads in a constructor, and never uses more. Until the runtime's own has run, the
# answer is 1. Programs' constructors have priorities from 101 on.
_START_FIRST = ".init_array=.init_array.00100"
_ADVICE = "with clang and -fopenmp, link libomp before the static libtorch"
_NO_EXECUTABLE_STACK = '.section .note.GNU-stack,"",%progbits'
# A region of the program's own, from clang, takes this member. The linker then prints the advice as a missing name.
_GUARD = ".data", f".globl {_FORK}", f'{_FORK}: .quad "{_ADVICE}"'
# One that comes after the archive on the link line cannot take it. A hidden name keeps that one from libomp.so.
_LATE_GUARD = ".data", f".weak {_FORK}", f".hidden {_FORK}", f".quad {_FORK}"


def adapter(executor: Executor, scratch: Path) -> Path:
    """Compile the object that runs torch's regions, if clang compiled them, on GCC's runtime."""
    source = Path(shutil.copy(PAYLOAD / "omp_on_gomp.c", scratch))
    executor.run([executor.env["CC"], "-O2", "-fPIC", "-c", source.name], cwd=scratch)
    return source.with_suffix(".o")


def runtime_members(executor: Executor, original: Path, scratch: Path) -> list[Path]:
    """Return the objects of the archive that takes the place of GCC's.

    The runtime is one object, so a program takes all of it or none. Its functions are hidden, so a shared library keeps
    the runtime that it was linked with.
    """
    symbols = executor.capture(["nm", "--portability", "--extern-only", "--defined-only", original])
    hidden = [f".hidden {name}" for name in re.findall(r"(?m)^(\w+) [TW] ", symbols)]
    marks = _assemble(executor, scratch / "marks.s", *hidden, *_LATE_GUARD)
    runtime = scratch / "gomp.o"
    executor.run(["ld", "-r", "--whole-archive", original, marks, "-o", runtime])
    executor.run(["objcopy", "--rename-section", _START_FIRST, runtime])
    return [runtime, _assemble(executor, scratch / "guard.s", *_GUARD)]


def _assemble(executor: Executor, source: Path, *lines: str) -> Path:
    write_text(source, "\n".join([*lines, _NO_EXECUTABLE_STACK, ""]))
    executor.run(["as", source, "-o", source.with_suffix(".o")])
    return source.with_suffix(".o")
