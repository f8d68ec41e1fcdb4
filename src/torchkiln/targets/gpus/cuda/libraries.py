"""Where an artifact gets CUDA's libraries: from NVIDIA's wheels, from itself, or from the system."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from torchkiln.plan.model import Build
from torchkiln.plan.recipe.cuda import Libraries
from torchkiln.targets.gpus.cuda.tables import Library, knowledge, minor

_SHARED_FOLDER_FROM = 13


def wheels_obstacle(build: Build) -> str | None:
    """Return why this build cannot take its libraries from NVIDIA's wheels, or None if it can."""
    # Only torch names their versions. What is built against it takes the ones that it brings.
    if "cuda" in build.host_components and build.project.is_torch:
        return "the host's toolkit need not match any of them"
    plain = [kind for kind in build.facts.outputs if not build.targets.outputs[kind].declares_dependencies]
    return f"the output {plain[0]} cannot require a wheel" if plain else None


def origin(build: Build) -> Libraries:
    assert build.recipe.cuda
    return build.recipe.cuda.libraries or ("bundled" if wheels_obstacle(build) else "wheels")


def wheel_of(library: Library, cuda: str) -> tuple[str, str]:
    """Return the name of a library's wheel, and its folder in site-packages."""
    major = minor(cuda)[0]
    if major < _SHARED_FOLDER_FROM or library.apart:
        return f"nvidia-{library.wheel}-cu{major}", f"nvidia/{library.folder}/lib"
    return f"nvidia-{library.wheel}", f"nvidia/cu{major}/lib"


def provided(build: Build) -> dict[str, str | None]:
    """Return patterns of the libraries that are not bundled, each with its folder in site-packages, if any."""
    assert build.facts.cuda
    source = origin(build)
    return {
        f"lib{name}.*": wheel_of(library, build.facts.cuda)[1] if source == "wheels" else None
        for library in knowledge().libraries.rows
        for name in library.names
        if source != "bundled"
    }


def requirements(cuda: str, installed: dict[str, str]) -> Iterator[str]:
    """Yield requirements on the NVIDIA wheels that match the `installed` conda packages' versions."""
    for library in knowledge().libraries.rows:
        if version := next((installed[name] for name in library.package if name in installed), None):
            # The fourth number counts builds, and differs between the two.
            yield f"{wheel_of(library, cuda)[0]}=={'.'.join(version.split('.')[:3])}.*"


def copy_companions(needed: Iterable[str], search: Sequence[Path], lib_dir: Path) -> None:
    """Bundle the files that the `needed` libraries load with dlopen."""
    names = {name.removeprefix("lib").partition(".")[0] for name in needed}
    for library in knowledge().libraries.rows:
        if library.opens and names & set(library.names):
            found = next((paths for folder in search if (paths := list(folder.glob(library.opens)))), [])
            # dlopen uses the shortest of a file's versioned names.
            by_file = {path.resolve(): path for path in sorted(found, key=lambda path: -len(path.name))}
            for path in by_file.values():
                lib_dir.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, lib_dir / path.name)


def is_cuda_library(file_name: str) -> bool:
    """Whether a file is one of CUDA's libraries, with or without the hash that bundling adds."""
    name = re.sub(r"^lib|(-[0-9a-f]{8})?\..*", "", file_name)
    return any(name in library.names for library in knowledge().libraries.rows)
