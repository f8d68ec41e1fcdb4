"""Tests a commit by running the user's command against its incremental build."""

from __future__ import annotations

import json
import os
import shlex
import signal
from collections import deque
from contextlib import suppress
from pathlib import Path, PurePosixPath

from torchkiln.core.errors import StageError
from torchkiln.core.fs import fresh_dir, remove, sha256_file
from torchkiln.core.text import redact
from torchkiln.engine.executor import CommandFailed
from torchkiln.engine.package.products import Products
from torchkiln.engine.pipeline import Pipeline
from torchkiln.engine.verify.trial import Trial
from torchkiln.plan.recipe.load import is_template
from torchkiln.workflows.bisect.breaks import prepare
from torchkiln.workflows.bisect.model import Step

_SKIP = 125
_KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)
_ATTEMPTS = 3


class Aborted(StageError):
    """The test asked to stop the bisection."""


def as_setting(command: str) -> str:
    """Return the `--set` that makes the command the recipe's test, run from the current folder."""
    text = f"{{% raw %}}{command}{{% endraw %}}" if is_template(command) else command
    return f"tests={json.dumps([['sh', '-c', text]], ensure_ascii=False)}"


def named_files(command: str) -> list[str]:
    """Hash the files that a command names, so that editing the test discards earlier verdicts."""
    with suppress(ValueError):
        return [sha256_file(Path(word)) for word in shlex.split(command) if os.path.isfile(word)]
    return []


class CommandTester:
    def __init__(self, command: str) -> None:
        self._command = command

    def __call__(self, pipeline: Pipeline, commit: str) -> Step:
        prepare(pipeline)
        pipeline.run("compile")
        env = _install(pipeline) | {
            "TORCHKILN_COMMIT": commit,
            "TORCHKILN_SOURCE": pipeline.runner.inside(pipeline.workspace.source),
            "TORCHKILN_BUILD": pipeline.runner.inside(pipeline.build_dir),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        pipeline.stage = "test"
        for _ in range(_ATTEMPTS):
            remove(pipeline.log)
            tail: deque[str] = deque(maxlen=1)
            command = ["sh", "-c", self._command]
            code = pipeline.compile_input().executor.attempt(
                command, cwd=pipeline.build.tests_folder, env=env, on_line=tail.append
            )
            if code not in _KILLED:
                break
        ending = f"the test exited with {code}" if code >= 0 else f"the test got signal {-code}"
        if not 0 <= code < 128:
            hint = "As with `git bisect run`, that stops the search. If a crash is the regression, add `|| exit 1`."
            raise Aborted(f"{ending} at {commit[:10]}", hint, log=pipeline.log)
        if code == 0:
            return Step(commit, "good", "the test passes")
        said = "".join(f": {line.strip()[:200]}" for line in tail if line.strip())
        return Step(commit, "skip" if code == _SKIP else "bad", redact(ending + said))


def _install(pipeline: Pipeline) -> dict[str, str]:
    """Install the build in the quickest way that its project has, and return the test's environment."""
    inside, folder = pipeline.runner.inside, fresh_dir(pipeline.workspace.root / "trial")
    pipeline.stage = "package"
    remove(pipeline.log)
    env, path = {}, []
    with pipeline.work_tree.building(pipeline.workspace.rescued):
        is_importable = pipeline.project.install_unpackaged(pipeline.compile_input(), folder / "site")
    if is_importable:
        env["PYTHONPATH"] = inside(folder / "site")
    elif "wheel" in pipeline.build.outputs:
        pipeline.run("package")
    else:
        path.append(inside(pipeline.build_dir))
        if installed := _install_tree(pipeline):
            env["TORCHKILN_ARCHIVE"] = inside(installed)
            path.insert(0, inside(installed / "bin"))
    trial = Trial(pipeline.verify_input(), folder)
    path += [trial.env["PATH"], str(PurePosixPath(pipeline.runner.helper_python()).parent)]
    if pipeline.build.facts.python:
        env["TORCHKILN_PYTHON"] = inside(trial.python)
        if (pipeline.build.tests_folder / "torch" / "__init__.py").exists():
            # From the top of a PyTorch checkout, `import torch` would find its unbuilt sources.
            env["PYTHONSAFEPATH"] = "1"
    return trial.env_with({**env, **pipeline.project.test_environment(trial.task), "PATH": ":".join(path)})


def _install_tree(pipeline: Pipeline) -> Path | None:
    """Return the install tree, or None if the project has no install rules."""
    try:
        return Products(pipeline.package_input()).install_tree
    except CommandFailed:
        raise
    except StageError:
        return None
