"""Makes the static libraries from a finished shared build. Nothing of PyTorch is compiled again."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.artifacts.binary import read_binary
from torchkiln.core.errors import StageError
from torchkiln.core.fs import write_text
from torchkiln.targets.outputs.static import openmp
from torchkiln.targets.outputs.static.links import SYSTEM, Link, library_name, read_link

if TYPE_CHECKING:
    from torchkiln.engine.stage_inputs import PackageInput

_SLEEF = "third_party/sleef"
_SLEEF_OFF = ("BUILD_SHARED_LIBS", "SLEEF_BUILD_TESTS", "SLEEF_BUILD_GNUABI_LIBS", "SLEEF_ENABLE_TLFLOAT")
# LLVM's OpenMP runtime has no static form. GCC's serves, through the adapter.
_OPENMP = ("omp", "iomp5")


def link_of(task: PackageInput) -> Link:
    return read_link((task.build_dir / "build.ninja").read_text(), "lib/libtorch.so")


def outside_archives(task: PackageInput, link: Link, scratch: Path) -> tuple[list[Path], list[str]]:
    """Return the static form of each outside library and of all that those need, and the system's libraries."""
    archives: list[Path] = []
    names = list(link.outside)
    for name in names:  # The list grows.
        if name in SYSTEM:
            continue
        if name in _OPENMP:
            archives.append(_archive(task, openmp.adapter(task.executor, scratch)))
            needs: list[str | None] = ["gomp"]
        else:
            archives.append(_installed(task, name) or _from_source(task, name, scratch))
            shared = read_binary(task.library_prefix / "lib" / f"lib{name}.so")
            needs = [library_name(needed) for needed in shared.needed] if shared else []
        names += [need for need in needs if need and need not in names]
    return list(dict.fromkeys(archives)), [name for name in names if name in SYSTEM]


def _installed(task: PackageInput, name: str) -> Path | None:
    """gcc's own static libraries are in the runtime environment, where they cannot change what the compiler finds."""
    triplet = task.build.platform.triplet
    return next(
        (
            path
            for prefix in (task.library_prefix, task.workspace.runtime)
            for folder in ("lib", f"{triplet}/lib", f"lib/gcc/{triplet}/*")
            for path in sorted(prefix.glob(f"{folder}/lib{name}.a"))
        ),
        None,
    )


def _from_source(task: PackageInput, name: str, scratch: Path) -> Path:
    """Compile Sleef, of which conda-forge has only the shared library."""
    if name != "sleef" or f"{_SLEEF}/CMakeLists.txt" not in task.files:
        overlay = f"Add an overlay at {_SLEEF}, as linux-libtorch-static does."
        raise StageError(
            f"libtorch links lib{name}, and the toolchain has no lib{name}.a for libtorch-static",
            overlay
            if name == "sleef"
            else "Add its package to toolchain.packages, or switch its option off.",
        )
    folder = scratch / name
    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON"]
    settings += [f"-D{option}=OFF" for option in _SLEEF_OFF]
    task.executor.run(["cmake", "-G", "Ninja", "-S", task.workspace.source / _SLEEF, "-B", folder, *settings])
    task.executor.run(["ninja", "-j", str(task.parallelism), "-C", folder, name])
    return folder / "lib" / f"lib{name}.a"


def with_sealed_openmp(task: PackageInput, archives: Mapping[str, Path], scratch: Path) -> dict[str, Path]:
    return {
        name: _archive(task, *openmp.runtime_members(task.executor, path, scratch))
        if name == openmp.RUNTIME
        else path
        for name, path in archives.items()
    }


def _archive(task: PackageInput, member: Path, *others: Path) -> Path:
    archive = member.with_name(f"lib{member.stem}.a")
    task.executor.run(["ar", "rcsD", archive, member, *others])
    return archive


def joined(task: PackageInput, link: Link, scratch: Path) -> Path:
    """Join all that must be linked whole into one object, and return an archive of that.

    A linker then takes every operator's registration, in the right order, even if it is given no flag.
    """
    member, inputs = scratch / "torch_cpu.o", scratch / "inputs.txt"
    write_text(inputs, "\n".join(link.whole))
    command = ["ld", "-r", openmp.TO_ADAPTER, "--whole-archive", f"@{task.runner.inside(inputs)}"]
    task.executor.run([*command, "-o", member], cwd=task.build_dir)
    return _archive(task, member)
