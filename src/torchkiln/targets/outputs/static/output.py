"""The libtorch-static output: upstream's layout, with one CMake package for what the build really links."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.core.fs import fresh_dir, write_text
from torchkiln.core.shipped import PAYLOAD
from torchkiln.engine.targets import Output
from torchkiln.plan.fixes import Fix, refusal, yaml_list
from torchkiln.targets.outputs.libtorch import file_name, libtorch_entries

if TYPE_CHECKING:
    from torchkiln.engine.package.products import Products
    from torchkiln.engine.stage_inputs import PackageInput
    from torchkiln.engine.verify.trial import Trial
    from torchkiln.plan.model import Build

# Under clang, these use more of LLVM's OpenMP runtime than payload/omp_on_gomp.c has.
_NEED_LLVM_OPENMP = ("USE_MKLDNN", "USE_FBGEMM")


class StaticLibtorch(Output):
    name = "libtorch-static"
    is_archive = True
    has_binaries = False
    once_per_platform = True

    def refuse(self, build: Build) -> None:
        facts, origin = build.facts, build.file.origin("outputs")
        others = Fix(
            {"outputs": yaml_list([kind for kind in build.outputs if kind != self.name] or ["libtorch"])}
        )
        for what, applies in (
            (f"for {build.platform.name}", facts.os != "linux"),
            ("with CUDA", facts.cuda),
            ("by a cross build", facts.cross),
            ("with the host's compiler, Python or BLAS", build.host_components - {"cmake", "cuda"}),
        ):
            if applies:
                raise refusal(origin, f"libtorch-static cannot be made {what}", others)
        threaded = [name for name in _NEED_LLVM_OPENMP if build.options.get(name) is not False]
        if facts.compiler == "clang" and threaded and build.options.get("USE_OPENMP") is not False:
            raise refusal(
                origin,
                f"with clang, {threaded[0]} needs LLVM's OpenMP runtime, which has no static library",
                Fix({"toolchain.compiler": "gcc-12"}),
                Fix({f"options.{name}": "off" for name in threaded}),
            )

    def check_before_compile(self, task: PackageInput) -> None:
        from torchkiln.targets.outputs.static.archives import link_of, outside_archives

        outside_archives(task, link_of(task), fresh_dir(task.workspace.staging / self.name))

    def write(self, task: PackageInput, products: Products) -> list[Path]:
        from torchkiln.artifacts.archives import tree_entries
        from torchkiln.engine.package.licences import write_licences
        from torchkiln.targets.outputs.static.archives import (
            joined,
            link_of,
            outside_archives,
            with_sealed_openmp,
        )

        scratch, link = fresh_dir(task.workspace.staging / self.name), link_of(task)
        outside, system = outside_archives(task, link, scratch)
        linked = [
            task.runner.outside(path) if path[0] == "/" else task.build_dir / path for path in link.archives
        ]
        archives = {path.name: path.resolve() for path in (joined(task, link, scratch), *linked, *outside)}
        extra = scratch / "extra"
        _write_link_files(task, extra, list(archives), system)
        for prefix in (task.library_prefix, task.workspace.runtime):
            theirs = {name: path for name, path in archives.items() if path.is_relative_to(prefix.resolve())}
            write_licences(theirs, prefix, extra / "share" / "licenses" / "static")
        archives = with_sealed_openmp(task, archives, scratch)
        entries = {
            name: path
            for name, path in libtorch_entries(task, products.unrepaired_wheel(f"{self.name}-wheel")).items()
            if name.endswith("/TorchConfigVersion.cmake")
            or not name.startswith(("libtorch/lib/", "libtorch/share/cmake/"))
        }
        entries |= {f"libtorch/lib/{name}": path for name, path in archives.items()} | tree_entries(
            extra, "libtorch/"
        )
        return [products.zips.write(file_name(task.build, task.version, "static"), sorted(entries.items()))]

    def verify(self, trial: Trial) -> Iterable[str]:
        from torchkiln.targets.outputs.static.verify import try_static_program

        return trial.unless_passed(
            self.name, trial.item(self.name), lambda: try_static_program(trial, self.name)
        )

    def test_environment(self, trial: Trial) -> dict[str, str]:
        root = trial.unpacked(self.name)
        return {"TORCHKILN_LIBTORCH_STATIC": trial.task.runner.inside(root)} if root else {}


def _cxx_standard(task: PackageInput) -> str:
    """Return the standard that upstream's own CMake package states."""
    found = re.search(r"CXX_STANDARD (\d+)", (task.build_dir / "TorchConfig.cmake").read_text())
    return found[1] if found else "17"


def _write_link_files(task: PackageInput, root: Path, archives: Sequence[str], system: Sequence[str]) -> None:
    """Write the CMake package, and linker scripts under the names that a program links beside torch_cpu."""
    text = (PAYLOAD / "torch_static.cmake").read_text()
    for name, value in (
        ("WHOLE", archives[0]),
        ("ARCHIVES", " ".join(archives[1:])),
        ("SYSTEM", " ".join(system)),
        ("STANDARD", _cxx_standard(task)),
        ("CXX11_ABI", str(int(task.build.recipe.cxx11_abi is not False))),
    ):
        text = text.replace(f"@{name}@", value)
    write_text(root / "share" / "cmake" / "Torch" / "TorchConfig.cmake", text)
    script = " ".join([*archives, *(f"-l{name}" for name in dict.fromkeys([*system, "stdc++"]))])
    for name in ("libtorch.a", "libc10.a"):
        write_text(root / "lib" / name, f"GROUP ( {script} )\n")
