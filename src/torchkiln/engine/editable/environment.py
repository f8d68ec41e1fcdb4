"""The environment in which `run` starts the user's command."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.core.fs import remove, write_text
from torchkiln.core.shipped import PAYLOAD
from torchkiln.engine.compile.launcher import write_script
from torchkiln.engine.editable.install import prefix_folder, site_folder
from torchkiln.engine.editable.sources import DATABASE, DEBUGGERS, debugger_script
from torchkiln.engine.environment import bare_environment, overlaid

if TYPE_CHECKING:
    from torchkiln.engine.stage_inputs import PackageInput


def command_environment(task: PackageInput) -> dict[str, str]:
    """Return the caller's variables, with the build and its Python first on the paths."""
    workspace, inside = task.workspace, task.runner.inside
    scripts, user_base = workspace.editable / "bin", workspace.editable / "python"
    if task.build.facts.runner == "native":
        env = dict(os.environ)
    else:
        env = bare_environment(task) | {"TERM": os.environ.get("TERM", "dumb")}
    env = overlaid(env, task.project.test_environment(task), task.system.loader_path)

    def prepend(name: str, *folders: str) -> None:
        env[name] = ":".join(filter(None, (*folders, env.get(name))))

    prepend("PATH", *map(inside, (prefix_folder(task) / "bin", user_base / "bin", workspace.runtime / "bin")))
    if task.build.facts.python:
        write_text(scripts / "startup" / "sitecustomize.py", (PAYLOAD / "editable_startup.py").read_text())
        folders = (scripts / "startup", site_folder(task), *task.project.site_folders(task))
        prepend("PYTHONPATH", *map(inside, folders))
        env.pop("PYTHONHOME", None)
    python = task.host_tools.get("python")
    if task.build.facts.python and not python:
        # pip must leave the runtime packages alone, since artifacts are verified on them.
        env.pop("PYTHONNOUSERSITE", None)
        env |= {"PYTHONUSERBASE": inside(user_base), "PIP_USER": "1"}
    commands = {name: [python.path] if python else None for name in ("python", "python3")}
    search = ":".join(
        str(task.runner.outside(folder)) for folder in env["PATH"].split(":") if folder != inside(scripts)
    )
    for name, flag in DEBUGGERS.items():
        found = shutil.which(name, path=search)
        commands[name] = [inside(Path(found)), flag, inside(debugger_script(task, name))] if found else None
    for name, command in commands.items():
        if command:
            write_script(scripts / name, command)
        else:
            remove(scripts / name)
    prepend("PATH", inside(scripts))
    if task.project.is_torch:
        env["TORCHKILN_LIBTORCH"] = inside(site_folder(task) / "torch")
    return env | {
        "TORCHKILN_WORK_TREE": inside(workspace.source),
        "TORCHKILN_BUILD_DIR": inside(task.build_dir),
        "TORCHKILN_COMPILE_COMMANDS": str(workspace.editable / DATABASE),
    }
