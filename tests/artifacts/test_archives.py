import gzip
import hashlib
import io
import random
import re
import subprocess
import sys
import tarfile
import tomllib
import zipfile
import zlib

import pytest
from kiln import ROOT

from torchkiln.artifacts import archives
from torchkiln.artifacts import relocate_elf as elf
from torchkiln.artifacts.archives import add_to_zip, write_tar_gz, write_zip, zip_entry
from torchkiln.artifacts.compressed_members import CompressedMembers
from torchkiln.artifacts.conda_package import write_package
from torchkiln.artifacts.deflate import gzip_writer
from torchkiln.artifacts.inspection.members import ARCHIVE_ERRORS
from torchkiln.core.limits import Limits


@pytest.fixture
def entries(tmp_path):
    """Large and small files by turns, with a large one first and last."""
    made = []
    for number, size in enumerate([1 << 20, 0, 3_000_000, 2_000_000, 500, 1_500_000]):
        path = tmp_path / f"file-{number}"
        path.write_bytes(random.Random(number).randbytes(size // 2).hex().encode())
        made.append((f"földer/{path.name}", path))
    return made


@pytest.mark.parametrize("cores", [1, 8])
@pytest.mark.parametrize("zip64_from", [zipfile.ZIP64_LIMIT, 1_600_000])
def test_a_zip_has_the_bytes_of_one_that_is_written_in_one_thread(
    tmp_path, monkeypatch, entries, cores, zip64_from
):
    monkeypatch.setattr(archives, "host_limits", lambda: Limits(cores, 1 << 30))
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", zip64_from)
    with zipfile.ZipFile(tmp_path / "plain.zip", "w") as plain:
        for name, path in entries:
            add_to_zip(plain, zip_entry(name, zipfile.ZIP_DEFLATED), path.read_bytes())
    write_zip(tmp_path / "out" / "ours.zip", entries)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["ours.zip"]
    assert (tmp_path / "out" / "ours.zip").read_bytes() == (tmp_path / "plain.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "plain.zip") as written:
        assert [written.read(name) for name, _ in entries] == [path.read_bytes() for _, path in entries]


@pytest.mark.parametrize("zip64_from", [zipfile.ZIP64_LIMIT, 1_600_000])
def test_known_members_are_not_compressed_again_and_give_the_same_bytes(
    tmp_path, monkeypatch, entries, zip64_from
):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", zip64_from)
    write_zip(tmp_path / "earlier.zip", [(f"other/{name}", path) for name, path in reversed(entries)])
    entries[2][1].chmod(0o755)
    write_zip(tmp_path / "cold.zip", entries)
    known = CompressedMembers()
    known.add(tmp_path / "earlier.zip")
    monkeypatch.delattr(archives, "Deflater")
    write_zip(tmp_path / "warm.zip", entries, known)
    assert (tmp_path / "warm.zip").read_bytes() == (tmp_path / "cold.zip").read_bytes()


def test_a_member_with_the_same_size_and_checksum_is_not_taken_for_a_file(tmp_path):
    file, known = tmp_path / "file", CompressedMembers()
    assert zlib.crc32(b"plumless") == zlib.crc32(b"buckeroo")
    file.write_bytes(b"plumless")
    write_zip(tmp_path / "earlier.zip", [("file", file)])
    known.add(tmp_path / "earlier.zip")
    file.write_bytes(b"buckeroo")
    write_zip(tmp_path / "later.zip", [("file", file)], known)
    assert zipfile.Path(tmp_path / "later.zip", "file").read_bytes() == b"buckeroo"


def test_a_large_file_that_fails_stops_the_zip_and_leaves_nothing(tmp_path, monkeypatch, entries):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archives, "_compress_to_file", full)
    with pytest.raises(OSError, match="No space"):
        write_zip(tmp_path / "out" / "ours.zip", entries)
    assert not list((tmp_path / "out").iterdir())


@pytest.fixture
def code(tmp_path):
    """Text with repeats of many lengths and distances, which is where compressors make choices."""
    words = [hashlib.sha256(b"%d" % number).hexdigest()[: 3 + number % 40].encode() for number in range(700)]
    picks = hashlib.shake_128(b"code").digest(140_000)
    text = b" ".join(words[(a * b) % 700] for a, b in zip(picks[::2], picks[1::2], strict=True))
    files = {"big.txt": text, "empty": b"", "small.txt": text[:5000]}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    return {name: tmp_path / name for name in files}


def test_archives_have_the_same_bytes_on_every_host(tmp_path, monkeypatch, code):
    """The hashes change only with the pins in pyproject.toml."""
    monkeypatch.delattr(zlib, "compressobj")
    write_zip(tmp_path / "a.zip", code.items())
    write_tar_gz(tmp_path / "a.tar.gz", code)
    conda = write_package(tmp_path, {"name": "a", "version": "1", "build": "0"}, code, tmp_path / "info")
    made = tmp_path / "a.zip", tmp_path / "a.tar.gz", conda
    assert [hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in made] == [
        "fc981446ad284204",
        "b1fd3b99a095f101",
        "72e9893af37a4797",
    ]
    with tarfile.open(fileobj=io.BytesIO(gzip.decompress(made[1].read_bytes()))) as tar:
        assert tar.extractfile("big.txt").read() == code["big.txt"].read_bytes()


def test_the_size_of_the_writes_does_not_change_a_gzip(code):
    text, results = code["big.txt"].read_bytes(), set()
    for step in (777, 1 << 14, len(text)):
        with gzip_writer(output := io.BytesIO()) as stream:
            for start in range(0, len(text), step):
                stream.write(text[start : start + step])
        results.add(output.getvalue())
    assert [gzip.decompress(result) for result in results] == [text]


@pytest.mark.skipif(sys.platform != "linux", reason="patchelf is installed on Linux only")
def test_patchelf_is_the_pinned_one_whatever_is_on_the_path(tmp_path, monkeypatch):
    (tmp_path / "patchelf").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pin = re.search(r"patchelf==(\d+\.\d+\.\d+)", " ".join(project["dependencies"]))[1]
    assert subprocess.check_output([elf.patchelf(), "--version"], text=True).split() == ["patchelf", pin]


def test_a_member_can_be_read_back_while_the_zip_is_written(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a", "b", "c"):
            add_to_zip(archive, zip_entry(name), name.encode() * 9)
            assert archive.read("a") == b"a" * 9
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert [archive.read(name) for name in archive.namelist()] == [b"a" * 9, b"b" * 9, b"c" * 9]


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="every such Python has the filters")
def test_a_tar_unpacks_on_a_python_whose_tarfile_has_no_filters(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("kept")
    write_tar_gz(tmp_path / "a.tar.gz", {"top/a": tmp_path / "a"})
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda self, path: None)
    assert (archives.unpack(tmp_path / "a.tar.gz", tmp_path / "out") / "top" / "a").read_text() == "kept"


@pytest.mark.parametrize("name", ["../outside", None])
def test_a_tar_that_cannot_be_unpacked_raises_what_callers_catch(tmp_path, name):
    archive = tmp_path / "a.tar.gz"
    archive.write_text("not a tar")
    if name:
        write_tar_gz(archive, {name: ROOT / "README.md"})
    with pytest.raises(ARCHIVE_ERRORS):
        archives.unpack(archive, tmp_path / "out")
