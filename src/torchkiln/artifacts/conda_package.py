"""Writes reproducible `.conda` files: an uncompressed zip of two zstd tar files."""

from __future__ import annotations

import json
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import zstandard

from torchkiln.artifacts.archives import add_to_tar, tree_entries, zip_entry
from torchkiln.artifacts.inspection import members
from torchkiln.core.errors import InputError
from torchkiln.core.fs import atomic_write, sha256_file, write_text
from torchkiln.core.tar import tarfile

# conda's prefix placeholder. Installers replace it with the environment's path, in the files that paths.json marks.
PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
_LEVEL = 10


def write_package(folder: Path, index: Mapping[str, Any], files: Mapping[str, Path], info: Path) -> Path:
    """Write a package. `files` is keyed by path in the environment. `info` has other metadata, such as licences."""
    stem = f"{index['name']}-{index['version']}-{index['build']}"
    paths = [_paths_entry(name, path) for name, path in sorted(files.items())]
    for name, document in (("index", index), ("paths", {"paths": paths, "paths_version": 1})):
        write_text(info / f"{name}.json", json.dumps(document, indent=1, sort_keys=True) + "\n")
    write_text(info / "files", "".join(f"{name}\n" for name in sorted(files)))
    target = folder / f"{stem}.conda"
    with atomic_write(target) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zip_entry("metadata.json"), json.dumps({"conda_pkg_format_version": 2}))
        # The metadata comes last, so that a client gets it with the zip's directory in one request.
        for part, entries in (("pkg", files), ("info", tree_entries(info, "info/"))):
            with tempfile.TemporaryFile(dir=folder) as packed:
                with (
                    zstandard.ZstdCompressor(_LEVEL).stream_writer(packed, closefd=False) as stream,
                    tarfile.open(fileobj=stream, mode="w|") as tar,
                ):
                    add_to_tar(tar, entries)
                entry = zip_entry(f"{part}-{stem}.tar.zst")
                entry.file_size = packed.tell()
                packed.seek(0)
                with archive.open(entry, "w") as member:
                    shutil.copyfileobj(packed, member, members.CHUNK)
    return target


def _paths_entry(name: str, path: Path) -> dict[str, Any]:
    if path.is_symlink():
        # mamba refuses a package if any row lacks a size.
        return {"_path": name, "path_type": "softlink", "size_in_bytes": 0}
    row = {
        "_path": name,
        "path_type": "hardlink",
        "sha256": sha256_file(path),
        "size_in_bytes": path.stat().st_size,
    }
    if name.startswith("bin/") and path.read_bytes().startswith(f"#!{PLACEHOLDER}".encode()):
        row |= {"file_mode": "text", "prefix_placeholder": PLACEHOLDER}
    return row


def read_index(package: Path) -> dict[str, Any]:
    """Read a package's info/index.json, without unpacking its files."""
    try:
        for member in members.walk_conda_info(package):
            if member.name == "info/index.json" and (stream := member.open()):
                index = json.load(stream)
                if isinstance(index, dict) and str(index.get("subdir")).replace("-", "").isalnum():
                    return index
    except (*members.ARCHIVE_ERRORS, ValueError) as error:
        raise InputError(
            f"{package} is cut off or damaged: {error}", "Build it again, or move it away."
        ) from None
    raise InputError(f"{package} is not a conda package", "Move it away.")
