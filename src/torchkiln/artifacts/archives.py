"""Writes reproducible zip and tar files: sorted entries, and fixed owners, modes and times."""

from __future__ import annotations

import io
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from torchkiln.artifacts.compressed_members import CompressedMembers
from torchkiln.artifacts.deflate import Deflater, gzip_writer
from torchkiln.artifacts.unpack_limits import check_zip
from torchkiln.artifacts.zip_data import compressed_data
from torchkiln.core.fs import EPOCH, atomic_write, files_under
from torchkiln.core.limits import host_limits
from torchkiln.core.tar import tarfile

_CHUNK = 1 << 20


def tree_entries(root: Path, prefix: str = "") -> dict[str, Path]:
    return {prefix + path.relative_to(root).as_posix(): path for path in files_under(root)}


def _mode(path: Path) -> int:
    return 0o755 if path.stat().st_mode & 0o100 else 0o644


def zip_entry(name: str, compression: int = zipfile.ZIP_STORED, mode: int = 0o644) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name, time.gmtime(EPOCH)[:6])
    info.create_system = 3
    info.compress_type, info.external_attr = compression, (0o100000 | mode) << 16
    return info


def write_zip(
    target: Path, entries: Iterable[tuple[str, Path]], known: CompressedMembers | None = None
) -> None:
    """Write a zip file, in the order given. Links are followed, since most unzip tools cannot create them.

    Large files are compressed in parallel, and `known` ones not again. Neither changes the bytes.
    """
    members = [(zip_entry(name, zipfile.ZIP_DEFLATED, _mode(path)), path) for name, path in entries]
    sizes = {path: path.stat().st_size for _, path in members}
    with atomic_write(target) as scratch, ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(scratch, "w"))
        parts = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=target.parent)))
        pool = ThreadPoolExecutor(host_limits().cores)
        stack.callback(pool.shutdown, cancel_futures=True)
        futures = {
            info: pool.submit(_compress_to_file, parts / str(number), info, path, known)
            for number, (info, path) in enumerate(sorted(members, key=lambda member: -sizes[member[1]]))
            if sizes[path] >= _CHUNK
        }
        for info, path in members:
            if info in futures:
                _append_compressed(archive, info, futures[info].result())
            else:
                add_to_zip(archive, info, path, known)


def add_to_zip(
    archive: zipfile.ZipFile,
    info: zipfile.ZipInfo,
    content: Path | bytes,
    known: CompressedMembers | None = None,
) -> None:
    """Add one member. Use this in place of ZipFile.write and writestr, which compress with the host's zlib."""
    assert archive.fp
    info.header_offset = archive.fp.seek(archive.start_dir)
    _write_member(archive.fp, info, content, known)
    _register(archive, info)


def copy_to_zip(archive: zipfile.ZipFile, name: str, source: IO[bytes], member: zipfile.ZipInfo) -> None:
    """Add a member of the zip file `source` as `name`, with its mode and its compressed bytes."""
    assert archive.fp
    info = zip_entry(name, member.compress_type)
    info.create_system, info.external_attr = member.create_system, member.external_attr
    info.CRC, info.file_size, info.compress_size = member.CRC, member.file_size, member.compress_size
    info.header_offset = archive.fp.seek(archive.start_dir)
    archive.fp.write(info.FileHeader(max(info.file_size, info.compress_size) > zipfile.ZIP64_LIMIT))
    archive.fp.writelines(compressed_data(source, member))
    _register(archive, info)


def _write_member(
    output: IO[bytes], info: zipfile.ZipInfo, content: Path | bytes, known: CompressedMembers | None
) -> None:
    """Write a member's header and data. `info` gets its checksum and sizes."""
    info.file_size = len(content) if isinstance(content, bytes) else content.stat().st_size
    info.CRC = info.compress_size = 0
    # The header's length is fixed before the packed size is known, and deflate can grow its input.
    zip64 = info.file_size * 1.05 > zipfile.ZIP64_LIMIT
    header = output.tell()
    start = header + output.write(info.FileHeader(zip64))
    if known and isinstance(content, Path) and (found := known.find(content)):
        info.CRC, data = found
        output.writelines(data)
    else:
        with (
            io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as source,
            Deflater(output, store=info.compress_type == zipfile.ZIP_STORED) as member,
        ):
            shutil.copyfileobj(source, member, _CHUNK)
        info.CRC, info.file_size = member.crc, member.tell()
    end = output.tell()
    info.compress_size = end - start
    output.seek(header)
    output.write(info.FileHeader(zip64))
    output.seek(end)


def _register(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
    """List a member in the zip's directory. zipfile has no public way to add data that is already compressed."""
    assert archive.fp
    archive.start_dir = archive.fp.tell()
    archive.filelist.append(info)
    archive.NameToInfo[info.filename] = info


def _compress_to_file(part: Path, info: zipfile.ZipInfo, path: Path, known: CompressedMembers | None) -> Path:
    with part.open("wb") as output:
        _write_member(output, info, path, known)
    return part


def _append_compressed(archive: zipfile.ZipFile, info: zipfile.ZipInfo, part: Path) -> None:
    assert archive.fp
    info.header_offset = archive.fp.seek(archive.start_dir)
    with part.open("rb") as source:
        shutil.copyfileobj(source, archive.fp, _CHUNK)
    _register(archive, info)
    part.unlink()


def write_tar_gz(target: Path, entries: Mapping[str, Path]) -> None:
    with (
        atomic_write(target) as scratch,
        scratch.open("wb") as raw,
        gzip_writer(raw) as packed,
        tarfile.open(fileobj=packed, mode="w|") as archive,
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


def unpack(archive: Path, folder: Path, name: str = "") -> Path:
    """Unpack a zip or tar file, with its executable bits. `name` stands for it in messages."""
    if not zipfile.is_zipfile(archive):
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
        return folder
    with zipfile.ZipFile(archive) as zipped:
        check_zip(zipped, name or archive.name)
        for info in zipped.infolist():
            path = Path(zipped.extract(info, folder))
            if info.external_attr >> 16 & 0o100:
                path.chmod(0o755)
    return folder
