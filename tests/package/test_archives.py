import random
import shutil
import zipfile

import pytest

from torchkiln.package import archives
from torchkiln.package.archives import write_zip, zip_entry
from torchkiln.runners import Limits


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
            info = zip_entry(name, zipfile.ZIP_DEFLATED)
            info.file_size = path.stat().st_size
            with path.open("rb") as source, plain.open(info, "w") as member:
                shutil.copyfileobj(source, member, 1 << 20)
    write_zip(tmp_path / "out" / "ours.zip", entries)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["ours.zip"]
    assert (tmp_path / "out" / "ours.zip").read_bytes() == (tmp_path / "plain.zip").read_bytes()


def test_a_large_file_that_fails_stops_the_zip_and_leaves_nothing(tmp_path, monkeypatch, entries):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archives.os, "truncate", full)
    with pytest.raises(OSError, match="No space"):
        write_zip(tmp_path / "out" / "ours.zip", entries)
    assert not list((tmp_path / "out").iterdir())
