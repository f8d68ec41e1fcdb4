"""Installs or unpacks artifacts in a scratch folder, and runs them with no path to the toolchain."""

from __future__ import annotations

import json
import os
import shutil
import signal
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from torchkiln.artifacts.archives import unpack
from torchkiln.core.errors import MismatchError
from torchkiln.core.fs import digest_fields
from torchkiln.core.platforms import host_platform
from torchkiln.core.shipped import PAYLOAD, code_digest
from torchkiln.core.text import redact
from torchkiln.engine.emulator import emulate_programs, emulated_processor, emulator, native
from torchkiln.engine.environment import bare_environment, overlaid
from torchkiln.engine.executor import Arguments
from torchkiln.engine.stage_inputs import Artifact, VerifyInput
from torchkiln.engine.verify.requirements import MISSING_PACKAGE, check_requirements

_RESULT = "torchkiln-result: "
# The second is how a shell reports it.
_ILLEGAL_INSTRUCTION = (-signal.SIGILL, 128 + signal.SIGILL)


@dataclass
class Trial:
    task: VerifyInput
    folder: Path

    def item(self, kind: str) -> Artifact | None:
        return next((item for item in self.task.artifacts if item.kind == kind), None)

    def artifact(self, kind: str) -> Path | None:
        return item.path if (item := self.item(kind)) else None

    @property
    def wheel(self) -> Path | None:
        kinds = {output.name for output in self.task.outputs if output.is_wheel}
        return next((item.path for item in self.task.artifacts if item.kind in kinds), None)

    def unpacked(self, kind: str) -> Path | None:
        """Unpack the artifact of this kind, and return its top folder. None if the build has no such artifact."""
        if (artifact := self.artifact(kind)) is None:
            return None
        if not (self.folder / kind).exists():
            unpack(artifact, self.folder / kind)
        return next((self.folder / kind).iterdir())

    @property
    def can_run(self) -> bool:
        """Whether this host can run the artifacts."""
        build = self.task.build
        return (
            build.facts.cross
            or build.facts.runner != "native"
            or build.system.can_run(host_platform(), build.platform)
        )

    @cached_property
    def env(self) -> dict[str, str]:
        task = self.task
        # The host cannot start the target's programs by name.
        runtime = [] if task.build.facts.cross else [task.workspace.runtime / "bin"]
        env = bare_environment(task, self.folder / "venv" / "bin", *runtime)
        for part in task.platform_parts:
            env |= part.device_environment(task)
        return env

    def env_with(self, added: Mapping[str, str]) -> dict[str, str]:
        return overlaid(self.env, added, self.task.system.loader_path)

    @cached_property
    def python(self) -> Path:
        """The Python of a new virtual environment on the runtime packages, with the artifact installed."""
        task = self.task
        if task.artifacts and not self.wheel:
            for output in task.outputs:
                if python := output.install(self):
                    return python
        base = (
            task.workspace.tools / "python"
            if "python" in task.host_tools
            else task.workspace.runtime / "bin" / "python"
        )
        task.executor.run(
            [
                *([emulator(task)] if task.build.facts.cross else []),
                base,
                "-m",
                "venv",
                "--system-site-packages",
                "--without-pip",
                "venv",
            ],
            cwd=self.folder,
            env=self.env,
        )
        python = self.folder / "venv" / "bin" / "python"
        if task.build.facts.cross:
            emulate_programs(task, python.parent)
        others = [task.runner.inside(folder) for folder in task.project.site_folders(task)]
        # Requirements that are not conda packages, such as NVIDIA's wheels, cannot be met offline.
        added = [row for part in task.platform_parts for row in part.requirements(task)]
        stands_alone = not others
        if "python" in task.host_tools:
            # If the host's Python is itself a virtual environment, the new one would not see its packages.
            script = "import site; print(*site.getsitepackages(), sep='\\n')"
            others += task.executor.capture([base, "-c", script], env=self.env).splitlines()
        site = next(self.folder.glob("venv/lib/python*/site-packages"))
        (site / "00-others.pth").write_text("".join(f"{folder}\n" for folder in others))
        if wheel := self.wheel:
            install: Arguments = [python, "-m", "pip", "install", "--no-index", "--no-compile", wheel]
            self.must_pass("pip cannot install the wheel", [*install, "--no-deps", "--ignore-installed"])
            if stands_alone and added:
                check_requirements(self, python, wheel, skip=added)
            elif stands_alone:
                self.must_pass("the wheel's requirements are not met", install, hint=MISSING_PACKAGE)
        # An rpath leads to the torch only if it lies in the same folder.
        for package in (path for folder in task.project.site_folders(task) for path in folder.iterdir()):
            if package.is_dir() and package.suffix != ".dist-info" and not (site / package.name).exists():
                (site / package.name).symlink_to(os.path.relpath(package, site))
        emulate_programs(task, python.parent)
        return python

    def unless_passed(self, name: str, inputs: object, check: Callable[[], Iterable[str]]) -> list[str]:
        """Run `check`, unless it has passed in this build's configuration with equal `inputs`. Returns what it proved.

        `inputs` must identify every byte of the artifacts that it reads. It must not read the source.
        """
        task = self.task
        key = digest_fields(code_digest(), task.build, task.toolchain, task.runtime, task.configured, inputs)
        record = f"{task.workspace.passed.name}/{name}"
        checks: list[str] = task.workspace.remember(record, key, lambda: {"checks": list(check())})["checks"]
        return checks

    def must_pass(
        self,
        what: str,
        arguments: Arguments,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        hint: str = "",
    ) -> list[str]:
        """Run a command whose failure means that an artifact is wrong. Returns its last lines, unmasked."""
        tail: deque[str] = deque(maxlen=20)
        data: deque[str] = deque(maxlen=20)
        if code := self.task.executor.attempt(
            arguments,
            cwd=cwd or self.folder,
            env=self.env_with(env or {}),
            on_line=tail.append,
            on_data=data.append,
        ):
            ending = f"exit {code}" if code > 0 else f"signal {-code}"
            if (processor := emulated_processor(self.task.build)) and code in _ILLEGAL_INSTRUCTION:
                ending = f"an instruction that {processor} lacks"
                hint = "Look for a -march or -m flag in the project or its libraries, or name a newer `cpu`."
            shown = "".join(f"\n  {line.rstrip()[:400]}" for line in tail)
            kept = f"Nothing was delivered; the artifacts are in {self.task.workspace.artifacts}."
            advice = f"{hint} {kept}" if self.task.artifacts else hint or "Read the end of the log."
            raise MismatchError(redact(f"{what} ({ending}){shown}"), advice.strip(), log=self.task.log)
        return list(data)

    def script(
        self,
        name: str,
        what: str,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        hint: str = "",
        natively: bool = False,
    ) -> Any:
        """Run a script of torchkiln/payload against the installed wheel. Returns the JSON that it reported."""
        script = Path(shutil.copy(PAYLOAD / name, self.folder))
        python = native(self.python) if natively else self.python
        return reported(self.must_pass(what, [python, "-I", script, *arguments], env=env, hint=hint))


def reported(lines: Iterable[str]) -> Any:
    """Return the JSON that a script of torchkiln/payload printed."""
    return next(json.loads(line.removeprefix(_RESULT)) for line in lines if line.startswith(_RESULT))
