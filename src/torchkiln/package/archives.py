"""Archive writers whose bytes depend on content alone: sorted entries, and fixed owners, modes and times."""

from __future__ import annotations

import gzip
import os
import shutil
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from torchkiln.fs import appearing, files_under
from torchkiln.host.limits import host_limits
from torchkiln.toolchain.environment import EPOCH

_CHUNK = 1 << 20


def tree_entries(root: Path, prefix: str = "") -> dict[str, Path]:
    return {prefix + path.relative_to(root).as_posix(): path for path in files_under(root)}


def _mode(path: Path) -> int:
    return 0o755 if path.stat().st_mode & 0o100 else 0o644


def zip_entry(name: str, compression: int = zipfile.ZIP_STORED, mode: int = 0o644) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name, time.gmtime(EPOCH)[:6])
    info.compress_type, info.external_attr = compression, (0o100000 | mode) << 16
    return info


def write_zip(target: Path, entries: Iterable[tuple[str, Path]]) -> None:
    """Entries are written in the order given. Links are followed: most unzippers cannot make them.

    Large files are deflated on other cores meanwhile, to the same bytes.
    """
    members = [(zip_entry(name, zipfile.ZIP_DEFLATED, _mode(path)), path) for name, path in entries]
    sizes = {path: path.stat().st_size for _, path in members}
    with appearing(target) as scratch, ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(scratch, "w"))
        parts = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=target.parent)))
        pool = ThreadPoolExecutor(host_limits().cores)
        stack.callback(pool.shutdown, cancel_futures=True)
        apart = {
            info: pool.submit(_zip_alone, parts / str(number), info, path)
            for number, (info, path) in enumerate(sorted(members, key=lambda member: -sizes[member[1]]))
            if sizes[path] >= _CHUNK
        }
        for info, path in members:
            if info in apart:
                _splice(archive, info, apart[info].result())
            else:
                add_to_zip(archive, info, path)


def add_to_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo, path: Path) -> None:
    # zipfile must know beforehand whether a member needs 64-bit sizes.
    info.file_size = path.stat().st_size
    with path.open("rb") as source, archive.open(info, "w") as member:
        shutil.copyfileobj(source, member, _CHUNK)


def _zip_alone(part: Path, info: zipfile.ZipInfo, path: Path) -> Path:
    """`part` gets the member's header and data, and no directory. `info` gets its checksum and packed size."""
    with zipfile.ZipFile(part, "w") as alone:
        add_to_zip(alone, info, path)
        end = alone.start_dir
    os.truncate(part, end)
    return part


def _splice(archive: zipfile.ZipFile, info: zipfile.ZipInfo, part: Path) -> None:
    """zipfile has no call that takes a member which is deflated already."""
    assert archive.fp
    info.header_offset = archive.start_dir
    with part.open("rb") as source:
        shutil.copyfileobj(source, archive.fp, _CHUNK)
    archive.start_dir = archive.fp.tell()
    archive.filelist.append(info)
    part.unlink()


def write_tar_gz(target: Path, entries: Mapping[str, Path]) -> None:
    with (
        appearing(target) as scratch,
        scratch.open("wb") as raw,
        gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        add_to_tar(archive, entries)


def add_to_tar(archive: tarfile.TarFile, entries: Mapping[str, Path]) -> None:
    for name, path in sorted(entries.items()):
        info = tarfile.TarInfo(name)
        info.mtime = EPOCH
        if path.is_symlink():
            info.type, info.linkname, info.mode = tarfile.SYMTYPE, os.fspath(path.readlink()), 0o777
            archive.addfile(info)
        else:
            info.size, info.mode = path.stat().st_size, _mode(path)
            with path.open("rb") as source:
                archive.addfile(info, source)


def unpack(archive: Path, folder: Path) -> Path:
    """Unpack a zip or tar file, with its executable bits."""
    if not zipfile.is_zipfile(archive):
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
        return folder
    with zipfile.ZipFile(archive) as zipped:
        for info in zipped.infolist():
            path = Path(zipped.extract(info, folder))
            if info.external_attr >> 16 & 0o100:
                path.chmod(0o755)
    return folder
