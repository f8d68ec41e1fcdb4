"""The versions of what writes an artifact's bytes and is in no lock, since it comes with torchkiln or its Python."""

from __future__ import annotations

import zlib
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import zstandard


def packers() -> dict[str, str]:
    found = {"zlib": zlib.ZLIB_RUNTIME_VERSION, "zstd": ".".join(map(str, zstandard.ZSTD_VERSION))}
    with suppress(PackageNotFoundError):
        found["patchelf"] = version("patchelf")
    return found
