"""The environment of a build. It starts empty: no variable of the host is copied."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from torchkiln.core.fs import EPOCH, digest
from torchkiln.payload.launcher.roles import UNLESS_LAUNCHED

if TYPE_CHECKING:
    from torchkiln.engine.stage_inputs import StageInput, ToolchainInput

SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
_DRIVERS = {"clang": ("clang", "clang++"), "gcc": ("gcc", "g++")}
_COMPILER_PACKAGES = (
    "binutils",
    "clang",
    "cuda-",
    "gcc",
    "gxx",
    "kernel-headers",
    "libclang-cpp",
    "libgcc-devel",
    "libllvm",
    "libstdcxx-devel",
    "sysroot",
)
# Compilers read extra flags from these variables, which ccache cannot see on the command line.
_HIDDEN_FLAGS = ("CCC_OVERRIDE_OPTIONS", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS")
# A recipe's value is appended to ours for these variables, and replaces ours for any other.
_JOINED = {"LDFLAGS": " ", "CFLAGS": " ", "CXXFLAGS": " ", "CMAKE_PREFIX_PATH": ":", "PATH": ":"}


def bare_environment(task: StageInput, *folders: Path) -> dict[str, str]:
    """Return the variables that every command gets. `folders` go first on its PATH."""
    inside = task.runner.inside
    return {
        "PATH": ":".join([*map(inside, folders), *SYSTEM_PATH]),
        "HOME": inside(task.workspace.root / "home"),
        "TMPDIR": inside(task.workspace.root / "tmp"),
        "LC_ALL": task.system.locale,
        "TZ": "UTC",
        "PYTHONHASHSEED": "0",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUNBUFFERED": "1",
    }


def overlaid(env: Mapping[str, str], added: Mapping[str, str], loader_path: str) -> dict[str, str]:
    """Return `env` with the variables of `added`. A loader path there goes before the one in `env`."""
    both = {**env, **added}
    if loader_path in added and env.get(loader_path):
        both[loader_path] = ":".join(filter(None, (added[loader_path], env[loader_path])))
    return both


def build_environment(task: ToolchainInput) -> dict[str, str]:
    build, workspace, inside = task.build, task.workspace, task.runner.inside
    prefix = inside(task.library_prefix)
    env = bare_environment(task, workspace.tools, workspace.toolchain / "bin") | {
        "SOURCE_DATE_EPOCH": str(EPOCH),
        "ZERO_AR_DATE": "1",
        "NINJA_STATUS": "[%f/%t] ",
        "GIT_CEILING_DIRECTORIES": inside(workspace.root),
        "CMAKE_TOOLCHAIN_FILE": inside(workspace.tools / "toolchain.cmake"),
        **compilers(task),
        **_compiler_cache(task),
    }
    if build.environments["toolchain"]:
        libraries = f"{prefix}/lib"
        env["CMAKE_PREFIX_PATH"] = prefix
        env["PKG_CONFIG_PATH"] = f"{libraries}/pkgconfig"
        rpath = flag_word(f"-Wl,-rpath,{libraries}")
        first = [flag_word(f"-L{inside(folder)}") for folder in task.system.first_library_folders(task)]
        env["LDFLAGS"] = " ".join([*first, library_flags(task, task.library_prefix / "lib"), rpath])
    layers = [
        {name: value.replace("{prefix}", prefix) for name, value in build.rule_env.items()},
        *(part.environment(task) for part in task.parts),
        _debug_flags(task),
        {
            name: value
            for name, value in build.env.items()
            if not (name in ("CC", "CXX") and task.host_tools.get("cc"))
        },
    ]
    for layer in layers:
        for name, value in layer.items():
            env[name] = f"{env[name]}{_JOINED[name]}{value}" if name in _JOINED and name in env else value
    return env


def _debug_flags(task: StageInput) -> dict[str, str]:
    """Return the flags of `build_type` for setuptools, which knows none of CMake's."""
    flags = {"relwithdebinfo": "-g", "debug": "-g -O0"}.get(task.build.recipe.build_type or "")
    return dict.fromkeys(("CFLAGS", "CXXFLAGS"), flags) if flags and task.project.compiles_with_torch else {}


def library_flags(task: StageInput, folder: Path) -> str:
    return " ".join(
        flag_word(option + task.runner.inside(folder)) for option in task.system.library_folder_flags
    )


def flag_word(flag: str) -> str:
    """Quote a flag for CMake, which splits flags as a shell does, but in some checks knows only double quotes."""
    return flag if shlex.quote(flag) == flag else '"' + flag.replace("\\", "\\\\").replace('"', '\\"') + '"'


def compilers(task: StageInput) -> dict[str, str]:
    if family := _DRIVERS.get(task.build.facts.compiler):
        target = f"{task.build.platform.triplet}-" if task.build.facts.cross else ""
        paths = [task.runner.inside(task.workspace.toolchain / "bin" / f"{target}{name}") for name in family]
    else:
        paths = [tool.path for name in ("cc", "c++") if (tool := task.host_tools[name])]
    return dict(zip(("CC", "CXX"), paths, strict=True))


def cxx_command(task: ToolchainInput) -> list[str]:
    """Return the C++ compiler for a check that runs it without CMake, which would name the processor itself."""
    return [task.env["CXX"], *task.system.processor_flags(task.build)]


def compiler_identity(task: ToolchainInput) -> str:
    """Return a digest of the compiler's packages and settings, for ccache.

    ccache's default, the driver's size and time, misses the rest of the compiler and differs between installs.
    """
    compiler = [
        package.sha256 for package in task.toolchain.packages if package.name.startswith(_COMPILER_PACKAGES)
    ]
    host = {
        name: identity
        for name, identity in task.toolchain.host.items()
        if name not in ("cmake", "ninja", "ccache", "python")
    }
    env = task.build.env
    hidden = [f"{name}={env[name]}" for name in _HIDDEN_FLAGS if name in env]
    return digest(compiler, host, env.get("CC"), env.get("CXX"), *hidden)


def _compiler_cache(task: ToolchainInput) -> dict[str, str]:
    """Return all of ccache's configuration. With CCACHE_CONFIGPATH set, it reads no other config file."""
    return {
        "CCACHE_CONFIGPATH": os.devnull,
        # Only the launcher enables it. A project that calls ccache by itself would miss a header that shadows another.
        "CCACHE_DISABLE": UNLESS_LAUNCHED,
        "CCACHE_DIR": task.runner.inside(task.cache.ccache),
        # ccache evicts the oldest entries, whoever wrote them.
        "CCACHE_MAXSIZE": "5GiB" if task.cache.own_ccache or task.cache.owns_ccache() else "0",
        "CCACHE_COMPILERCHECK": f"string:{compiler_identity(task)}",
        "CCACHE_BASEDIR": task.runner.inside(task.workspace.root),
        "CCACHE_DEPEND": "1",
        "CCACHE_NOHASHDIR": "1",
        # ccache cleans its temporary folder by mtime. Where those lag behind the clock, as on a file server, it
        # deletes the files of running compiles, which are then done again.
        "CCACHE_TEMPDIR": task.runner.inside(task.workspace.root / "tmp" / "ccache"),
        # Files are written by earlier steps, never during a compile, however new their times are.
        "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",
    }
