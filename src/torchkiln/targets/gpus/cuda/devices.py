"""Gives the verify stage the GPUs that the user's own programs get, though it has none of the user's variables."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.core.fs import fresh_dir, remove

if TYPE_CHECKING:
    from torchkiln.engine.stage_inputs import StageInput

# With these, a scheduler or the user shares out a machine's GPUs.
_SELECTION = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
_DRIVER_FILES = ("libcuda.so*", "libnvidia-*.so*")


def _driver_links(task: StageInput) -> Path:
    return task.workspace.tools / "cuda-driver"


def link_driver(task: StageInput) -> None:
    """Link the files of a driver that is on the user's loader path.

    The rest of that path stays out, since it could supply a library that the artifact lacks.
    """
    remove(_driver_links(task))
    if task.build.facts.runner != "native":
        return
    folders = map(Path, filter(None, os.environ.get(task.system.loader_path, "").split(":")))
    if found := next((folder for folder in folders if os.path.isfile(folder / "libcuda.so.1")), None):
        links = fresh_dir(_driver_links(task))
        for path in (path for pattern in _DRIVER_FILES for path in found.glob(pattern)):
            (links / path.name).symlink_to(path.absolute())


def device_environment(task: StageInput) -> dict[str, str]:
    env = {name: os.environ[name] for name in _SELECTION if name in os.environ}
    if _driver_links(task).is_dir():
        env[task.system.loader_path] = task.runner.inside(_driver_links(task))
    return env
