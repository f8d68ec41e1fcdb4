"""Makes a root file system from Debian's packages, without a registry, root or any host tool."""

from __future__ import annotations

import io
from pathlib import Path

from torchkiln.core.cache import Cache
from torchkiln.core.errors import StageError
from torchkiln.core.tar import tarfile
from torchkiln.inputs import debs
from torchkiln.inputs.sources.download import FetchError

_SKIPPED = ("usr/share/info", "usr/share/locale", "usr/share/man")
# What the packages' install scripts would have made.
_LINKS = {"usr/bin/awk": "mawk", "usr/bin/which": "which.debianutils"}


def pinned_packages(arch: str) -> dict[str, str]:
    """Return each package's path on a mirror, and its SHA-256."""
    return debs.pinned().packages[arch]


def fetch_packages(arch: str, cache: Cache, *, offline: bool) -> list[Path]:
    try:
        return [debs.fetch(*package, cache, offline=offline) for package in pinned_packages(arch).items()]
    except FetchError as error:
        hint = f"{error.hint} Or set container.base to any image with glibc 2.28 or later."
        raise StageError(f"cannot bootstrap the base image: {error.message}", hint) from None


def root_file_system(packages: list[Path]) -> bytes:
    """Merge the packages into one tar file, without unpacking them on the host."""
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w") as root:
        for package in packages:
            with debs.open_files(package) as payload:
                for member in payload:
                    if not member.name.removeprefix("./").startswith(_SKIPPED):
                        # A rootless engine may have one user and one group only.
                        member.uid = member.gid = 0
                        root.addfile(member, payload.extractfile(member) if member.isfile() else None)
        for name, target in _LINKS.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            root.addfile(link)
    return result.getvalue()
