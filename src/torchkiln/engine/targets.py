"""The building half of a target, and the registry that names the targets.

Each method takes the input of the stage that calls it, and can see nothing else.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.core.limits import GIB
from torchkiln.engine.editable.install import install_by_default
from torchkiln.plan.targets import GpuRules, OutputRules, ProjectRules, SystemRules

if TYPE_CHECKING:
    from packaging.requirements import Requirement

    from torchkiln.artifacts.inspection import Inspection
    from torchkiln.core.errors import Finding
    from torchkiln.core.snapshot import Snapshot
    from torchkiln.core.workspace import Workspace
    from torchkiln.engine.package.products import Products
    from torchkiln.engine.stage_inputs import (
        CompileInput,
        ConfigureInput,
        FetchInput,
        PackageInput,
        ProvisionInput,
        Source,
        StageInput,
        ToolchainInput,
    )
    from torchkiln.engine.verify.trial import Trial
    from torchkiln.inputs.manifest import BuildRecord
    from torchkiln.inputs.wheels import TorchArchive
    from torchkiln.plan.model import Build

# A property's name, the value that the recipe asks for, and the artifact's value. None means unknown.
Comparison = tuple[str, object, object]


@dataclass(frozen=True)
class ProvidedTorch:
    """The torch that is unpacked in the workspace. `cmake_package` is a TorchConfig.cmake that replaces its own."""

    name: str = field(compare=False)
    sha256: str
    version: str | None
    cmake_package: str | None
    beside: tuple[str, ...] = ()
    """The hashes of the wheels that are installed with it, for the build."""


class Part:
    """The build hooks that a project, a system and a GPU toolkit all have."""

    def memory_per_job(self, build: Build) -> int:
        """Return the memory, in bytes, that the largest compile needs."""
        return 0

    def environment(self, task: ToolchainInput) -> Mapping[str, str]:
        return {}

    def cmake_settings(self, task: ConfigureInput) -> Mapping[str, str]:
        """Return CMake cache variables to set. Unlike the recipe's options, they are not checked after configure."""
        return {}

    def provided_libraries(self, task: PackageInput) -> Mapping[str, str | None]:
        """Return name patterns of the libraries that must not be bundled.

        Each maps to its folder relative to site-packages, or to None if the system's loader finds it.
        """
        return {}

    def verify(self, trial: Trial) -> Iterable[str]:
        """Raise MismatchError unless the artifacts work. Returns the checks that passed."""
        return ()


class Project(Part, ProjectRules, ABC):
    """A kind of source tree. The pipeline runs Ninja in `build_dir`; the project does the steps before and after."""

    disk = GIB // 4
    takes_any_path = True
    """Its build works with spaces and accents in its paths."""
    wheel_libraries = ""
    """The folder of its wheel that bundled libraries go to. By default, NAME.libs."""
    has_ninja_graph = True
    """CMake configures it, and the pipeline runs Ninja. Otherwise `compile` does it all."""
    configured_file = "build.ninja"
    """What `configure` writes into `build_dir`."""
    compiles_with_torch = False
    """It compiles through torch.utils.cpp_extension."""
    python_modules: tuple[str, ...] = ()
    """The modules that its build imports. A host Python must have them."""
    upstream_tests: Path | None = None
    """The table of what `--verify upstream` runs."""
    cmake_modules: tuple[str, ...] = ()
    """The CMake modules that it uses without including them."""
    cmake_hooks: tuple[Path, ...] = ()
    """Its own additions to hook.cmake."""
    installs: tuple[str, ...] | None = None
    """The top-level modules and the programs of its artifacts. None if they depend on the source."""
    generates: tuple[str, ...] = ("*.egg-info/*",)
    """Patterns of the files that its build writes into the source tree, and that Ninja has no record of."""

    def memory_per_job(self, build: Build) -> int:
        return GIB // 2

    def build_dir(self, workspace: Workspace) -> Path:
        return workspace.root / "build"

    @abstractmethod
    def read_version(self, files: Snapshot) -> str | None:
        """Return the version that the tree states. Raise InputError if it is not a tree of this project."""

    def for_tree(self, task: FetchInput, files: Snapshot) -> Build:
        """Return the build, resolved again if the tree tells more than its version."""
        return task.build

    def final_version(self, task: ToolchainInput, source: Source) -> str:
        """Return the artifacts' version, once the tree is configured. `task` has the recipe's `package`."""
        return source.version

    def pin(self, task: ProvisionInput) -> None:
        """Pin what `provision` will fetch, for `lock`."""

    def provision(self, task: ProvisionInput) -> ProvidedTorch | None:
        """Fetch what the project needs beyond its toolchain."""
        return None

    def configure_inputs(self, files: Snapshot) -> Snapshot:
        """Return the files whose content can change what configure does."""
        return files

    def python_only(self, files: Snapshot) -> Collection[str]:
        """Return the files that neither configure nor the compile reads, and that may come and go without either."""
        return ()

    @abstractmethod
    def configure(self, task: ConfigureInput) -> None:
        """Generate build.ninja in `build_dir`."""

    def check_configured(self, task: ConfigureInput) -> None:
        """Run quick checks of steps that would otherwise fail only after the long compile."""

    def scopes(self, name: str, values: Mapping[str, str]) -> Mapping[str, str]:
        """Select, from an option's values by CMake directory, those that must equal the requested value."""
        return {".": values["."]}

    def compile(self, task: CompileInput) -> None:
        """Compile whatever is not in Ninja's graph."""

    def install_unpackaged(self, task: CompileInput, folder: Path) -> bool:
        """Make the build importable from `folder` without a wheel, if the project can."""
        return False

    def editable_key(self, task: PackageInput) -> str:
        """Return the digest of what `install_editable` depends on, beyond the configuration."""
        return task.key

    def install_editable(self, task: PackageInput) -> None:
        """Fill the folders of `engine.editable.install`, from which the commands of `run` get the build."""
        install_by_default(task)

    def refresh_editable(self, task: PackageInput) -> None:
        """Update those folders for changes that `editable_key` leaves out. It is called before every command."""

    def wheel_requirements(self, task: ConfigureInput) -> list[str] | None:
        """Return the Requires-Dist of the wheel that the configured tree will make, or None if that is unknown."""
        return None

    def make_wheel(self, task: PackageInput, folder: Path) -> None:
        """Build upstream's wheel, not yet repaired, into `folder`."""
        raise NotImplementedError

    def finish_wheel(self, task: PackageInput, root: Path) -> None:
        """Edit the unpacked wheel."""

    def install(self, task: PackageInput, prefix: Path) -> None:
        task.executor.run(["cmake", "--install", task.build_dir, "--prefix", prefix])

    def wheel_to_reuse(self, task: FetchInput) -> TorchArchive:
        """Get the wheel that `reuse` names. A project that has a table in plan/data/reuse needs this."""
        raise NotImplementedError

    def try_reused(self, trial: Trial) -> str:
        """Raise MismatchError unless the changed wheel, which imports, also works. Returns the check that passed."""
        raise NotImplementedError

    def site_folders(self, task: StageInput) -> Iterable[Path]:
        """Return extra folders for Python's path during verification, such as the torch's."""
        return ()

    def prepare_tests(self, task: StageInput, prefix: Path) -> None:
        """Add to an unpacked artifact what its programs need to run in the recipe's tests."""

    def test_environment(self, task: StageInput) -> Mapping[str, str]:
        """Return variables for the recipe's tests."""
        return {}


class PlatformPart(Part):
    """The build hooks that a system and a GPU toolkit have."""

    def findings(self, task: StageInput) -> Iterable[Finding]:
        """Check the host, for `doctor` and the check stage."""
        return ()

    def host_identity(self, task: StageInput) -> Mapping[str, str]:
        """Return the versions of the host components in use. They go into the keys and the manifest."""
        return {}

    def provision(self, task: StageInput) -> None:
        """Write what the build needs into the workspace's `tools`."""

    def device_environment(self, task: StageInput) -> Mapping[str, str]:
        """Return the variables with which an artifact under test reaches this host's devices."""
        return {}

    def setuptools_environment(self, task: ToolchainInput) -> Mapping[str, str]:
        """Return the variables that differ where setuptools compiles, and not CMake."""
        return {}

    def host_prefixes(self, task: StageInput) -> Iterable[Path]:
        """Return the folders of the host in which a locked build's CMake may look for headers and libraries."""
        return ()

    def check_configuration(self, task: ConfigureInput, effective: Mapping[str, str]) -> None:
        """Raise MismatchError unless CMake's `effective` variables are what the recipe asked for."""

    def check_before_compile(self, task: PackageInput) -> None:
        """Raise what packaging would, as far as the configured tree shows it."""

    def bundle(self, task: PackageInput, root: Path, lib_dir: Path) -> None:
        """Copy into `lib_dir` the libraries that the binaries under `root` load with dlopen."""

    def requirements(self, task: PackageInput) -> Iterable[str]:
        """Return requirements to add to a wheel's metadata."""
        return ()

    def comparisons(self, build: Build, found: Inspection) -> Iterable[Comparison]:
        """Return the properties of an inspected artifact to compare with the recipe."""
        return ()


class System(PlatformPart, SystemRules, ABC):
    locale: str
    loader_path: str
    """The variable that lists the folders in which the loader looks for libraries."""
    shell_keeps_loader_path = True
    """That variable reaches the programs that a shell script starts."""
    library_folder_flags: tuple[str, ...] = ("-L",)
    link_launcher = ""
    """The launcher that wraps link commands, if any."""

    def first_library_folders(self, task: StageInput) -> Sequence[Path]:
        """Return the folders in which the linker must look before the toolchain's."""
        return ()

    def processor_flags(self, build: Build) -> Sequence[str]:
        """Return the flags that make the compiler build for the recipe's processor."""
        return ()

    def unreliable_devices(self) -> Sequence[str]:
        """Return the kinds of torch device that this host offers, but on which correct builds fail too."""
        return ()

    def host_library_folders(self, arch: str) -> Iterable[Path]:
        return [Path("/usr/local/lib"), Path("/usr/lib")]

    @abstractmethod
    def relocate(
        self,
        task: PackageInput,
        root: Path,
        lib_dir: Path,
        search: Sequence[Path],
        provided: Mapping[str, str | None],
    ) -> Mapping[str, Path]:
        """Bundle what the binaries under `root` need into `lib_dir`. Returns each bundled name and its original."""

    @abstractmethod
    def platform_tag(self, build: Build, root: Path) -> str:
        """Return the platform tag for the unpacked wheel at `root`."""

    def check_platform_tag(self, wheel: Path) -> list[str]:
        """Confirm a wheel's tag with an independent tool, if there is one. Returns the checks that passed."""
        return []


class Gpu(PlatformPart, GpuRules):
    pass


class Output(OutputRules, ABC):
    is_archive = False
    """It is an archive that `inspect` can read. Its members are then checked, and listed in the manifest."""
    has_binaries = True
    """It holds shared libraries or programs, and not only static libraries."""

    @abstractmethod
    def write(self, task: PackageInput, products: Products) -> list[Path]:
        """Write the artifacts into the workspace's `artifacts` folder, and return them."""

    def has_same_name(self, build: Build, other: BuildRecord) -> bool:
        """Whether the artifact is known to get the same file name as `other`'s.

        `other` has the same project, version and platform.
        """
        return False

    def check_before_compile(self, task: PackageInput) -> None:
        """Raise an error if `write` will lack something that the compile does not make. Nothing is compiled yet."""

    def preflight(self, trial: Trial, requirements: Sequence[Requirement]) -> None:
        """Raise MismatchError if `verify` will not find what the wheel requires. Nothing is compiled yet.

        It is called only if the output `declares_dependencies`.
        """

    def install(self, trial: Trial) -> Path | None:
        """Install the artifact and return a Python that can import it. Used if the build makes no wheel."""
        return None

    def verify(self, trial: Trial) -> Iterable[str]:
        """Raise MismatchError unless the artifacts work. Returns the checks that passed."""
        return ()

    def test_environment(self, trial: Trial) -> Mapping[str, str]:
        """Return the variables that tell the recipe's tests where the artifact is."""
        return {}

    def install_prefix(self, trial: Trial) -> Path | None:
        """Return the unpacked artifact, if the recipe's tests may run its programs. Its bin/ goes first on PATH."""
        return None

    def after_delivery(self, out: Path) -> None:
        """Update an index in the output folder."""


@dataclass(frozen=True)
class Registry:
    """Every target, by its name."""

    projects: Mapping[str, Project] = field(default_factory=dict)
    systems: Mapping[str, System] = field(default_factory=dict)
    gpus: Mapping[str, Gpu] = field(default_factory=dict)
    outputs: Mapping[str, Output] = field(default_factory=dict)

    def add(self, *targets: Project | System | Gpu | Output) -> Registry:
        """Return a registry that also has these targets. A target replaces one of the same name."""
        return Registry(
            {**self.projects, **{one.name: one for one in targets if isinstance(one, Project)}},
            {**self.systems, **{one.name: one for one in targets if isinstance(one, System)}},
            {**self.gpus, **{one.name: one for one in targets if isinstance(one, Gpu)}},
            {**self.outputs, **{one.name: one for one in targets if isinstance(one, Output)}},
        )

    @staticmethod
    def of(build: Build) -> Registry:
        """Return the registry that a build was planned with."""
        assert isinstance(build.targets, Registry)
        return build.targets

    def platform_parts(self, build: Build) -> list[PlatformPart]:
        return [*(gpu for gpu in self.gpus.values() if gpu.applies(build)), self.systems[build.platform.os]]
