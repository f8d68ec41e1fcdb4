"""CUDA: makes the build use the recipe's toolkit, and checks its architectures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.core.errors import MismatchError
from torchkiln.core.limits import GIB
from torchkiln.engine.compile.ninja import units
from torchkiln.engine.environment import flag_word, library_flags
from torchkiln.engine.targets import Comparison, Gpu
from torchkiln.plan.condition import within
from torchkiln.plan.version import release_of
from torchkiln.targets.gpus.cuda import architectures, devices, host_libraries, libraries, limits
from torchkiln.targets.gpus.cuda.compatibility import refuse_clashes
from torchkiln.targets.gpus.cuda.driver import driver_finding
from torchkiln.targets.gpus.cuda.extensions import extension_environment
from torchkiln.targets.gpus.cuda.tables import knowledge, minor
from torchkiln.targets.gpus.cuda.toolkit import (
    compiler_findings,
    locate,
    nvcc_version,
    toolkit_findings,
)
from torchkiln.targets.gpus.cuda.torch_limits import refuse_torch_limits

if TYPE_CHECKING:
    from torchkiln.artifacts.inspection import Inspection
    from torchkiln.core.errors import Finding
    from torchkiln.engine.stage_inputs import ConfigureInput, PackageInput, StageInput, ToolchainInput
    from torchkiln.engine.verify.trial import Trial
    from torchkiln.plan.condition import Facts
    from torchkiln.plan.model import Build, TorchFacts
    from torchkiln.plan.recipe.cuda import Cuda
    from torchkiln.plan.requirements import Requirement

# The largest files by far. Each option is on by default from its version.
_ATTENTION_KERNELS = {"USE_FLASH_ATTENTION": "1.13", "USE_MEM_EFF_ATTENTION": "2.0"}


def _section(task: StageInput) -> Cuda:
    assert task.build.recipe.cuda
    return task.build.recipe.cuda


def _libraries_to_link(task: StageInput) -> list[host_libraries.HostLibrary]:
    """Return the host's cuDNN and NCCL, where they lie outside its toolkit and a locked compiler cannot see them."""
    if task.build.host_components & {"cuda", "compiler"} != {"cuda"}:
        return []
    root = locate(task.build, task.workspace).target
    used = host_libraries.used_libraries(task.build, root).values()
    return [library for library in used if library.headers and not library.headers[0].is_relative_to(root)]


def _linked_prefix(task: StageInput) -> Path:
    return task.workspace.tools / "cuda"


class CudaToolkit(Gpu):
    name = "cuda"

    def applies(self, build: Build) -> bool:
        return build.recipe.cuda is not None

    def refuse(self, build: Build) -> None:
        assert build.recipe.cuda
        refuse_clashes(build, build.recipe.cuda)

    def check_torch(self, build: Build, torch: TorchFacts) -> None:
        assert build.recipe.cuda
        refuse_torch_limits(build, build.recipe.cuda, torch)

    def constraints(self, facts: Facts, host: frozenset[str]) -> Iterable[Requirement]:
        return limits.constraints(facts) if facts.cuda and "cuda" not in host else ()

    def comparisons(self, build: Build, found: Inspection) -> Iterator[Comparison]:
        cuda = build.recipe.cuda
        assert cuda
        # The name of the runtime library tells the major version alone.
        digits = 2 if "." in (found.cuda_version or "") else 1
        yield "CUDA", release_of(cuda.version, digits), release_of(found.cuda_version, digits)
        if cuda.cudnn and found.cudnn_version:
            digits = min(3, *(len(version.split(".")) for version in (cuda.cudnn, found.cudnn_version)))
            yield "cuDNN", release_of(cuda.cudnn, digits), release_of(found.cudnn_version, digits)
        wanted, present = ", ".join(cuda.archs), ", ".join(found.cuda_archs) or "absent"
        yield (
            "the GPU code",
            wanted,
            present if architectures.lacking(cuda.archs, found.cuda_archs) else wanted,
        )

    def findings(self, task: StageInput) -> Iterator[Finding]:
        if "cuda" in task.build.host_components:
            yield from toolkit_findings(task.build, locate(task.build, task.workspace))
        if compiler := task.host_tools.get("c++"):
            yield from compiler_findings(_section(task).version, compiler)
        if task.build.facts.os == "linux":
            yield driver_finding(_section(task))

    def host_identity(self, task: StageInput) -> Mapping[str, str]:
        if "cuda" not in task.build.host_components:
            return {}
        toolkit = locate(task.build, task.workspace)
        used = host_libraries.used_libraries(task.build, toolkit.target)
        versions = {"cuda": nvcc_version(toolkit)} | {name: library.version for name, library in used.items()}
        return {name: version for name, version in versions.items() if version}

    def provision(self, task: StageInput) -> None:
        host_libraries.link_libraries(_libraries_to_link(task), _linked_prefix(task))
        devices.link_driver(task)

    def device_environment(self, task: StageInput) -> Mapping[str, str]:
        return devices.device_environment(task)

    def host_prefixes(self, task: StageInput) -> Iterable[Path]:
        return [locate(task.build, task.workspace).home] if "cuda" in task.build.host_components else []

    def environment(self, task: ToolchainInput) -> Mapping[str, str]:
        toolkit, inside = locate(task.build, task.workspace), task.runner.inside
        env = {
            "CUDA_HOME": inside(toolkit.home),
            "CUDACXX": inside(toolkit.nvcc),
            "CUDA_NVCC_EXECUTABLE": inside(toolkit.nvcc),
            "CUDA_BIN_PATH": inside(toolkit.target),
            "CUDA_INC_PATH": inside(toolkit.target / "include"),
        }
        if within(task.build.facts.cuda, ">=11.5"):
            # Otherwise each object embeds a temporary file name with nvcc's process id.
            env["NVCC_APPEND_FLAGS"] = "--objdir-as-tempdir"
        if "cuda" in task.build.host_components:
            env |= {"PATH": inside(toolkit.nvcc.parent), "LDFLAGS": library_flags(task, toolkit.libraries)}
            if task.build.facts.os == "linux":
                # Configure runs programs that link the toolkit, and CMake gives them no rpath for a folder in LDFLAGS.
                env["LDFLAGS"] += " " + flag_word(f"-Wl,-rpath,{inside(toolkit.libraries)}")
            if _libraries_to_link(task):
                env["CMAKE_PREFIX_PATH"] = inside(_linked_prefix(task))
                env["LDFLAGS"] += f" {library_flags(task, _linked_prefix(task) / 'lib')}"
        return env

    def setuptools_environment(self, task: ToolchainInput) -> Mapping[str, str]:
        return extension_environment(task, _section(task)) if task.project.compiles_with_torch else {}

    def cmake_settings(self, task: ConfigureInput) -> Mapping[str, str]:
        toolkit, inside = locate(task.build, task.workspace), task.runner.inside
        settings = {
            "CUDA_TOOLKIT_ROOT_DIR": inside(toolkit.target),
            "CMAKE_CUDA_HOST_COMPILER": task.env["CXX"],
        }
        if not task.project.is_torch:
            settings["CMAKE_CUDA_ARCHITECTURES"] = architectures.for_cmake(_section(task).archs)
        if task.build.options.get("USE_SYSTEM_NVTX") is True:
            # Before 2.7, PyTorch's CMake files do not look for these headers in the toolkit.
            settings["nvtx3_dir"] = inside(toolkit.target / "include")
        return settings

    def check_configuration(self, task: ConfigureInput, effective: Mapping[str, str]) -> None:
        cuda = _section(task)
        if (found := effective.get("CUDA_VERSION")) and minor(found) != minor(cuda.version):
            raise MismatchError(
                f"the recipe asks for CUDA {cuda.version}, but configure found CUDA {found}",
                "Remove whatever leads to the other toolkit from the recipe's `env` and `options`.",
                log=task.log,
            )
        flags = " ".join(" ".join(unit.command) for unit in units(task) if unit.source.endswith(".cu"))
        # Trees that run nvcc through FindCUDA leave it out of the database; verify reads their binaries.
        given = architectures.in_flags(flags)
        if given and (lacking := architectures.lacking(cuda.archs, given)):
            raise MismatchError(
                f"the recipe asks for GPU code for {', '.join(lacking)}, but nvcc would compile for {', '.join(given)}",
                "The project sets its own architectures. Patch that out, or list those in cuda.archs.",
                log=task.log,
            )

    def memory_per_job(self, build: Build) -> int:
        if not build.project.is_torch:
            return GIB
        attention = any(
            build.options.get(option, not within(build.facts.version, f"<{since}"))
            for option, since in _ATTENTION_KERNELS.items()
        )
        return 5 * GIB if attention else 3 * GIB

    def provided_libraries(self, task: PackageInput) -> Mapping[str, str | None]:
        return libraries.provided(task.build)

    def bundle(self, task: PackageInput, root: Path, lib_dir: Path) -> None:
        from torchkiln.artifacts.binary import find_binaries

        if libraries.origin(task.build) == "bundled":
            toolkit = locate(task.build, task.workspace)
            search = [toolkit.libraries, toolkit.home / "lib"]
            if "cuda" in task.build.host_components:
                used = host_libraries.used_libraries(task.build, toolkit.target).values()
                search += [library.binaries[0].parent for library in used if library.binaries]
                search.append(Path(f"/usr/lib/{task.build.platform.arch}-linux-gnu"))
            needed = {name for binary in find_binaries(root).values() for name in binary.needed}
            libraries.copy_companions(needed, search, lib_dir)

    def requirements(self, task: PackageInput) -> Iterable[str]:
        # An extension of torch gets them through torch.
        if not task.project.is_torch:
            return ()
        triton = [
            row.requires for row in knowledge().triton.rows if within(task.build.facts.version, row.version)
        ]
        if libraries.origin(task.build) != "wheels":
            return triton
        installed = {package.name: package.version for package in task.toolchain.packages}
        return [*libraries.requirements(_section(task).version, installed), *triton]

    def verify(self, trial: Trial) -> Iterable[str]:
        from torchkiln.targets.gpus.cuda.verify import verify_cuda

        return verify_cuda(trial, _section(trial.task))
