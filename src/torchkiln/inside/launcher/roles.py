"""The calls that one compile makes: before ccache, behind it, and on a worker."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from .commands import is_c_or_cxx, value_of, with_relative_paths
from .definitions import as_keyed_before, definitions_of, with_definitions
from .header_sets import complete_depfile, is_built, precompile, ways_to_use
from .memory import room_for

WORKSPACE = Path(__file__).absolute().parents[2]
HEADERS = WORKSPACE / "pch"
JOURNAL = "compiles.jsonl"
# From 2.35, glibc then keeps a compiler's heap in huge pages, which spares it most page faults.
_HUGE_HEAP = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864"


def _note(kind: str, **facts: object) -> None:
    with (WORKSPACE / "state" / JOURNAL).open("a") as journal:
        journal.write(json.dumps({"kind": kind, **facts}) + "\n")


def _exit_code(code: int) -> int:
    if code < 0:
        print(
            f"error: the compiler was {'Killed' if code == -9 else 'stopped'} (signal {-code})",
            file=sys.stderr,
        )
    return code if code >= 0 else 128 - code


def launch(command: list[str]) -> int:
    output = value_of(command, "-o") or ""
    started = time.time()
    env = dict(os.environ, TORCHKILN_OBJECT=output)
    plan = HEADERS / "plan.json"
    header_set = json.loads(plan.read_text())["sets"].get(output) if plan.exists() else None
    if header_set:
        # The set decides the order of an object's contents, so it is part of the key.
        env.update(TORCHKILN_HEADER_SET=header_set, CCACHE_EXTRAFILES=str(HEADERS / header_set / "set.h"))
    if any((Path(folder) / "ccache").exists() for folder in env["PATH"].split(":")[:2]):
        env["CCACHE_PREFIX"] = "torchkiln-compile"
        keyed = as_keyed_before(command, WORKSPACE, HEADERS / header_set if header_set else None)
        if keyed != command:
            env["TORCHKILN_DEFINITIONS"] = json.dumps(definitions_of(command))
        command = ["ccache", *keyed]
    else:
        command = ["torchkiln-compile", *command]
    _, status, usage = os.wait4(os.spawnvpe(os.P_NOWAIT, command[0], command, env), 0)
    code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    _note(
        "object",
        object=output,
        start=started,
        seconds=time.time() - started,
        cpu_seconds=usage.ru_utime + usage.ru_stime,
        peak_memory=usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        failed=code != 0,
    )
    return _exit_code(code)


def compile_one(command: list[str]) -> int:
    if "CCACHE_PREFIX" in os.environ and is_c_or_cxx(command) and command[-1].startswith(f"{WORKSPACE}/"):
        # ccache has given up on this file, and hands on the command as it came. `__FILE__` must not show that.
        command = with_relative_paths(command, str(WORKSPACE))
    if "TORCHKILN_DEFINITIONS" in os.environ:
        command = with_definitions(command, json.loads(os.environ["TORCHKILN_DEFINITIONS"]))
    settings = json.loads((WORKSPACE / "tools" / "launcher.json").read_text())
    if settings["prefix_map"] and "nvcc" not in Path(command[0]).name:
        command = [command[0], f"-ffile-prefix-map={WORKSPACE}/=", *command[1:]]
    os.environ.setdefault("GLIBC_TUNABLES", _HUGE_HEAP)
    header_set = os.environ.get("TORCHKILN_HEADER_SET")
    output = os.environ.get("TORCHKILN_OBJECT", "")
    depfile = value_of(command, "-MF")
    if "TORCHKILN_REMOTE" in os.environ and depfile:
        seconds = _on_a_worker(command, output, HEADERS / header_set if header_set else None, Path(depfile))
        if seconds is not None:
            _note("compiled", object=output, precompiled=bool(header_set), fell_back=False, remote=seconds)
            return 0
    asked = time.time()
    with room_for(output, WORKSPACE / "state"):
        facts = {"object": output, "waited": time.time() - asked}
        if header_set and depfile and _with_header_set(command, HEADERS / header_set, Path(depfile)):
            _note("compiled", precompiled=True, **facts)
            return 0
        _note("compiled", precompiled=False, fell_back=bool(header_set), **facts)
        return _exit_code(subprocess.call(command))


def _on_a_worker(command: list[str], output: str, folder: Path | None, depfile: Path) -> float | None:
    """The worker must use the set exactly if this machine would, so the set is built here too."""
    from .remote import compile_remotely

    if folder:
        with nullcontext() if is_built(folder) else room_for(output, WORKSPACE / "state"):
            if not precompile(folder, command):
                return None
    seconds = compile_remotely(command, WORKSPACE, folder)
    if folder and seconds is not None:
        complete_depfile(depfile, folder)
    return seconds


def _with_header_set(command: list[str], folder: Path, depfile: Path) -> bool:
    """A failure is silent: the plain compile that follows gives the error to show."""
    if not precompile(folder, command):
        return False
    for flags in ways_to_use(folder):
        quick = subprocess.run([*command, *flags], stderr=subprocess.PIPE)
        if quick.returncode == 0:
            sys.stderr.buffer.write(quick.stderr)
            complete_depfile(depfile, folder)
            return True
    return False


def main() -> int:
    role, *command = sys.argv[1:]
    if role == "serve":
        from .serving import serve

        return serve(command, WORKSPACE)
    return (launch if role == "launch" else compile_one)(command)
