"""Fetches and reads Debian's binary packages, without dpkg."""

from __future__ import annotations

import io
from pathlib import Path, PurePosixPath

from torchkiln.core import shipped
from torchkiln.core.cache import Cache
from torchkiln.core.errors import StageError
from torchkiln.core.frozen import Frozen
from torchkiln.core.tar import tarfile
from torchkiln.core.yaml_loader import read_yaml
from torchkiln.inputs.sources.debian import mirrors
from torchkiln.inputs.sources.download import download
from torchkiln.plan.recipe.values import Sha256

_AR_MAGIC_SIZE, _AR_HEADER_SIZE = 8, 60


class PinnedPackages(Frozen):
    """For each architecture, each package's path on a mirror and its SHA-256."""

    source: str
    packages: dict[str, dict[str, Sha256]]
    """A base system."""
    emulator: dict[str, dict[str, Sha256]]


def pinned() -> PinnedPackages:
    return PinnedPackages.model_validate(read_yaml(shipped.folder("containers") / "debian.yaml"))


def fetch(path: str, sha256: str, cache: Cache, *, offline: bool) -> Path:
    """Download the package that is at `path` on a mirror."""
    if offline and not (cache.downloads / sha256).is_file():
        raise StageError(f"{PurePosixPath(path).name} is not in the cache", "Run once without --offline.")
    return download([] if offline else [f"{mirror}/{path}" for mirror in mirrors()], sha256, cache)


def open_files(package: Path) -> tarfile.TarFile:
    """Open a package's files as a stream. They are in the last member of the .deb's ar archive."""
    member = b""
    with package.open("rb") as stream:
        stream.seek(_AR_MAGIC_SIZE)
        while header := stream.read(_AR_HEADER_SIZE):
            member = stream.read(int(header[48:58]))
            stream.read(len(member) % 2)
    return tarfile.open(fileobj=io.BytesIO(member), mode="r|*")
