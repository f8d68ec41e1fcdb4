"""Installs files of Debian's packages into a conda environment."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from torchkiln.core.errors import InputError
from torchkiln.core.fs import remove, write_state
from torchkiln.core.tar import tarfile
from torchkiln.inputs import debs
from torchkiln.plan.recipe.substitutes import Substitute


def install_substitute(substitute: Substitute, package: Path, prefix: Path) -> None:
    """Copy the files, over any that are there. A second name for one file becomes a link, so one copy is loaded."""
    name, version = substitute.name_and_version
    about = prefix / "substitutes" / name
    with tempfile.TemporaryDirectory(dir=prefix) as scratch:
        root, placed = Path(scratch), dict[str, Path]()
        try:
            with debs.open_files(package) as files:
                files.extractall(root, members=(one for one in files if one.isfile()), filter="data")
        except (tarfile.TarError, ValueError):
            hint = "Name a package of Debian's own, whose files are packed with xz or gzip."
            raise InputError(f"toolchain.substitutes: cannot read {substitute.deb}", hint) from None
        for path, source in substitute.files.items():
            remove(target := prefix / path)
            target.parent.mkdir(parents=True, exist_ok=True)
            if source in placed:
                target.symlink_to(os.path.relpath(placed[source], target.parent))
            elif (root / source).exists():
                placed[source] = Path(shutil.move(root / source, target))
            else:
                hint = "`dpkg --contents` lists its files. Name a file or a folder, not a link."
                raise InputError(f"toolchain.substitutes: {name} has no {source}", hint)
        for text in root.glob("usr/share/doc/*/copyright"):
            (about / "info" / "licenses").mkdir(parents=True, exist_ok=True)
            shutil.copy(text, about / "info" / "licenses")
    # With a record like conda's, packaging finds the licence of a bundled file.
    record = {
        "name": name,
        "version": version,
        "files": list(substitute.files),
        "extracted_package_dir": str(about),
    }
    write_state(prefix / "conda-meta" / f"~{name}.json", record)
