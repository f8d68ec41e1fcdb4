"""Iterates over the files of a folder, a zip, a tar or a `.conda` file."""

from __future__ import annotations

import functools
import io
import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import zstandard

from torchkiln.artifacts.unpack_limits import check_zip
from torchkiln.artifacts.zip_data import InflatedStream
from torchkiln.core.errors import InputError
from torchkiln.core.tar import tarfile as extracting

EXPECTED = "Give a torch or torchvision wheel, a libtorch zip or folder, a conda package or an install tree."
ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    # What `archives.unpack` raises. Before Python 3.14 it is another class.
    extracting.TarError,
    zstandard.ZstdError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
)
CHUNK = 1 << 20

_TAR_MAGICS = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_MAX_LINK_LENGTH = 4096
_INSTALL_TREE_GLOBS = ("*.dist-info", "bin", "include", "lib", "lib64", "libtorch*", "*/lib", "*/bin")


@dataclass(frozen=True)
class Member:
    """A file or a link. It can be opened only until the next one is asked for."""

    name: str
    size: int = 0
    open: Callable[[], IO[bytes] | None] = lambda: None
    link: str | None = None
    """Where a link points, relative to its folder."""


def walk(artifact: Path) -> Iterator[Member]:
    """Iterate over an artifact's members. Its first bytes decide the format, so a renamed file is still read."""
    if artifact.is_dir():
        return _folder(artifact)
    if not artifact.is_file():
        raise InputError(f"{artifact} is not a file or a folder", EXPECTED)
    with artifact.open("rb") as stream:
        head = stream.read(tarfile.BLOCKSIZE)
    if head.startswith(b"PK"):
        return _zip(artifact)
    if head.startswith(_TAR_MAGICS) or head[257:262] == b"ustar":
        return _tar_file(artifact)
    raise InputError(f"{artifact} is not a zip or tar archive", EXPECTED)


def _folder(root: Path) -> Iterator[Member]:
    root = root.resolve()
    if not any(any(root.glob(mark)) for mark in _INSTALL_TREE_GLOBS):
        raise InputError(f"{root} has no lib, bin or include folder", EXPECTED)
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root).as_posix()
        if path.is_symlink() and (target := Path(os.path.realpath(path))).is_relative_to(root):
            yield Member(name, link=os.path.relpath(target, path.parent))
        elif path.is_file():
            yield Member(name, path.stat().st_size, functools.partial(io.FileIO, path))


def _zip(artifact: Path) -> Iterator[Member]:
    with zipfile.ZipFile(artifact) as archive, artifact.open("rb") as source:
        is_conda = "metadata.json" in archive.namelist()
        check_zip(archive, str(artifact))
        for entry in archive.infolist():
            name = posixpath.normpath(entry.filename)
            if is_conda and name.endswith(".tar.zst"):
                yield from _conda_part(archive, entry)
            elif stat.S_ISLNK(entry.external_attr >> 16) and entry.file_size <= _MAX_LINK_LENGTH:
                yield Member(name, link=os.fsdecode(archive.read(entry)))
            elif entry.compress_type == zipfile.ZIP_DEFLATED and entry.file_size > CHUNK:
                yield Member(name, entry.file_size, functools.partial(_open_large, source, entry))
            elif not entry.is_dir():
                yield Member(name, entry.file_size, functools.partial(archive.open, entry))


def _open_large(source: IO[bytes], entry: zipfile.ZipInfo) -> IO[bytes]:
    return io.BufferedReader(InflatedStream(source, entry))


def walk_conda_info(package: Path) -> Iterator[Member]:
    """Iterate over only the metadata of a `.conda` file."""
    with zipfile.ZipFile(package) as archive:
        check_zip(archive, str(package))
        for entry in archive.infolist():
            if entry.filename.startswith("info-"):
                yield from _conda_part(archive, entry)


def _conda_part(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[Member]:
    # conda-package-streaming finds a part by the package's file name, so it refuses a renamed file. It also
    # stops at the last member, before the checksums that show damage.
    with (
        archive.open(entry) as packed,
        zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream,
        tarfile.open(fileobj=stream, mode="r|", bufsize=CHUNK // 16) as tar,
    ):
        yield from _tar(tar)


def _tar_file(artifact: Path) -> Iterator[Member]:
    with tarfile.open(artifact, "r:*") as tar:
        yield from _tar(tar)


def _tar(tar: tarfile.TarFile) -> Iterator[Member]:
    for entry in tar:
        name = posixpath.normpath(entry.name)
        if entry.issym():
            yield Member(name, link=entry.linkname)
        elif entry.islnk():
            yield Member(name, link=posixpath.relpath(f"/{entry.linkname}", f"/{posixpath.dirname(name)}"))
        elif entry.isfile():
            yield Member(name, entry.size, functools.partial(tar.extractfile, entry))
    # tarfile does not report a truncated archive. Read on, to check the end marker and the compressor's checksum.
    while tar.fileobj.read(CHUNK):
        pass
    if tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE:
        raise EOFError("the archive has no end marker")
