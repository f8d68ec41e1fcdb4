"""What tests of the pipeline share: a user's folder, a small CMake project, and the command line."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from torchkiln.cli.main import run
from torchkiln.core.tar import tarfile

ROOT = Path(__file__).parents[1]
DOWNLOADS = platformdirs.user_cache_path("torchkiln-tests")

HELLO = {
    "CMakeLists.txt": """\
        cmake_minimum_required(VERSION 3.18)
        project(hello VERSION 1.2.0 LANGUAGES CXX)
        option(WITH_SHOUT "Use capitals" OFF)
        option(WITH_ZORK "Use libzork" OFF)
        if(WITH_ZORK)
          message(WARNING "Cannot find libzork.  Turning WITH_ZORK off")
          set(WITH_ZORK OFF)
        endif()
        add_library(greeting SHARED greeting.cpp)
        target_compile_definitions(greeting PRIVATE $<$<BOOL:${WITH_SHOUT}>:SHOUT>)
        add_executable(hello main.cpp)
        target_link_libraries(hello greeting)
        install(TARGETS hello greeting)
        """,
    "greeting.h": "const char *greeting();\n",
    "greeting.cpp": """\
        #include "greeting.h"

        const char *greeting() {
        #ifdef SHOUT
          return "HELLO";
        #else
          return "hello";
        #endif
        }
        """,
    "main.cpp": """\
        #include <stdio.h>
        #include "greeting.h"

        int main() { puts(greeting()); }
        """,
}
# Moves a stand-in tree of PyTorch's shape to the entry point of 2.14.
SCIKIT_BUILD = {
    "setup.py": "raise SystemExit('this stub takes no --cmake-only')",
    "pyproject.toml": """\
        [build-system]
        requires = ["scikit-build-core"]
        build-backend = "scikit_build_core.build"
        [project]
        name = "torch"
        version = "2.6.0"
        [tool.scikit-build]
        wheel.packages = ["torch"]
        wheel.install-dir = "torch"
        """,
}
RECIPE = "schema: 1\nproject: cmake\nsource: {path: src}\nrunner: native\ntoolchain: host\n"


def stand_in_setup(arguments):
    """A setup.py that drives CMake as PyTorch's does, and ends with `setup()` of these arguments."""
    return f"""\
import os, subprocess, sys
from setuptools import Distribution, find_packages, setup

settings = [f"-D{{k}}={{v}}" for k, v in os.environ.items() if k.startswith(("USE_", "BUILD_", "CMAKE_"))]
if not os.path.exists("build/CMakeCache.txt"):
    subprocess.check_call(["cmake", "-GNinja", "-Bbuild", f"-DCMAKE_INSTALL_PREFIX={{os.getcwd()}}/torch", *settings])
if "--cmake-only" in sys.argv: sys.exit()
subprocess.check_call(["cmake", "--build", "build", "--target", "install"])
Distribution.has_ext_modules = lambda self: True
setup(name="torch", {arguments})
"""


def write_files(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    return folder


def git(folder, *arguments):
    settings = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "protocol.file.allow=always",
    ]
    command = ["git", *settings, "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, files, message="change"):
    write_files(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def share_conda_packages(cache):
    """Keep conda-forge's packages between tests and between runs; all else in the cache starts empty."""
    (DOWNLOADS / "conda").mkdir(parents=True, exist_ok=True)
    cache.mkdir(parents=True, exist_ok=True)
    (cache / "conda").symlink_to(DOWNLOADS / "conda")


def share_downloads(cache):
    """Keep other downloads too, such as QEMU."""
    share_conda_packages(cache)
    (DOWNLOADS / "downloads").mkdir(exist_ok=True)
    (cache / "downloads").symlink_to(DOWNLOADS / "downloads")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Kiln:
    def __init__(self, folder, capfd):
        self.folder = folder
        self._capfd = capfd

    def write(self, files):
        write_files(self.folder, files)

    def hello(self, more="", recipe=RECIPE):
        """Write the small project to src/, and its recipe to hello.yaml."""
        write_files(self.folder / "src", HELLO)
        self.write({"hello.yaml": recipe + textwrap.dedent(more)})

    def __call__(self, *arguments, code=0):
        """Run a command in this process, and check its exit code."""
        self._capfd.readouterr()
        result = Result(run([os.fspath(word) for word in arguments]), *self._capfd.readouterr())
        assert result.code == code, result.out + result.err
        return result

    def spawn(self, *arguments, **options):
        """Start a command in a process of its own, for tests of signals and of the solver."""
        command = [sys.executable, "-m", "torchkiln", *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def apart(self, *arguments, code=0, **options):
        process = self.spawn(*arguments, **options)
        out, err = process.communicate()
        assert process.returncode == code, out + err
        return Result(code, out, err)

    def build(self, *arguments, recipe="hello.yaml"):
        return self("build", recipe, "--json", *arguments).json

    def unpack(self, built):
        folder = self.folder.parent / "unpacked" / built["artifacts"][0]["sha256"]
        with tarfile.open(built["artifacts"][0]["path"]) as archive:
            archive.extractall(folder, filter="data")
        return next(folder.iterdir())

    def greeting(self, built):
        """What the built program prints, run from its archive."""
        return subprocess.check_output([self.unpack(built) / "bin" / "hello"], env={}, text=True).strip()


def manifest(built):
    """The record of the first build in a result's manifest."""
    return json.loads(Path(built["manifest"]).read_text())["builds"][0]


def figures(built):
    return next(stage["figures"] for stage in built["stages"] if stage["name"] == "compile")


def cached(built):
    return [stage["name"] for stage in built["stages"] if stage["cached"]]


def workspace(built):
    return Path(next(iter(built["workspaces"].values())))
