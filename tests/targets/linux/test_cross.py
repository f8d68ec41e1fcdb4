"""Cross-compiling linux-aarch64 on linux-x86_64."""

import json

import pytest
from kiln import manifest, share_downloads

from torchkiln import api
from torchkiln.artifacts.binary import read_binary
from torchkiln.artifacts.manylinux import beyond
from torchkiln.core.platforms import host_platform

RECIPE = """\
schema: 1
project: cmake
source: {path: src}
platform: linux-aarch64
cpu: cortex-a72
toolchain: {packages: [bzip2]}
tests: [[hello]]
"""
PROJECT = {
    "CMakeLists.txt": """\
        cmake_minimum_required(VERSION 3.19)
        project(hello VERSION 1.0 LANGUAGES C CXX)
        include(CheckCSourceRuns)
        check_c_source_runs("int main() { return (char)-1 < 0; }" UNSIGNED_CHAR)
        if(NOT UNSIGNED_CHAR)
          message(FATAL_ERROR "the probe did not run as aarch64")
        endif()
        find_program(PACKER bzip2 REQUIRED)
        execute_process(COMMAND ${PACKER} --help COMMAND_ERROR_IS_FATAL ANY)
        find_package(BZip2 REQUIRED)
        add_executable(hello main.cpp)
        target_link_libraries(hello ${BZIP2_LIBRARIES})
        install(TARGETS hello)
        """,
    "main.cpp": """\
        #include <bzlib.h>
        #include <iostream>

        int main(int count, char **) {
          int cell = 0;
          if (count > 1) asm volatile(".arch armv8.1-a\\nstadd wzr, %0" : "+Q"(cell));
          std::cout << BZ2_bzlibVersion() << std::endl;
        }
        """,
}


def test_libraries_are_for_the_target_and_tools_for_the_builder():
    [build] = api.plan("linux-raspberry-pi").builds
    tools, target, runtime = (set(build.environments[name]) for name in ("toolchain", "target", "runtime"))
    assert build.build_platform.name == "linux-x86_64"
    assert {"ninja", "python=3.11", "numpy", "binutils_impl_linux-aarch64", "llvm-openmp=19"} <= tools
    assert {"python=3.11", "openblas=0.3.21=substituted"} <= target
    assert not [spec for spec in tools if spec.startswith(("openblas", "sleef"))]
    assert "numpy=1.24.2=substituted" in runtime


def test_an_extension_takes_the_processor_and_the_target_python(kiln):
    kiln.write({"r.yaml": "schema: 1\nextends: vision-cpu\ntorch: {recipe: linux-raspberry-pi}\n"})
    [build] = api.plan("r.yaml").builds
    assert (build.facts.cpu, build.facts.cross, build.manylinux) == ("cortex-a72", True, "2_34")
    assert {"python=3.11", "wheel", "libpng"} <= set(build.environments["target"])


def test_a_substitute_brings_its_libraries_to_each_environment_that_has_it(kiln):
    kiln.write({"r.yaml": "schema: 1\nextends: audio-cpu\ntorch: {recipe: linux-raspberry-pi}\n"})
    numpy = {"numpy=1.24.2=substituted", "libblas", "liblapack"}
    [extension], [torch] = (api.plan(name).builds for name in ("r.yaml", "linux-raspberry-pi"))
    assert numpy <= set(extension.environments["target"]) & set(extension.environments["runtime"])
    assert not numpy & set(torch.environments["target"])


def test_the_plan_is_native_on_every_host_unless_the_recipe_says(kiln):
    kiln.hello(recipe=RECIPE)
    assert kiln("plan", "hello.yaml", "--json").json["builds"][0]["build_platform"] == "linux-aarch64"


@pytest.mark.slow
@pytest.mark.skipif(host_platform().name != "linux-x86_64", reason="only linux-x86_64 cross-compiles")
def test_a_project_is_locked_cross_compiled_and_run_as_its_processor(kiln, cache):
    share_downloads(cache)
    kiln.write({"hello.yaml": RECIPE} | {f"src/{name}": text for name, text in PROJECT.items()})
    kiln.apart("lock", "hello.yaml")
    built = kiln.apart("build", "hello.yaml", "--locked", "--json").json
    program = read_binary(kiln.unpack(built) / "bin" / "hello")
    assert program.arch == "aarch64"
    assert not beyond("manylinux_2_28_aarch64", "aarch64", program.symbol_versions)
    assert "test: hello" in manifest(built)["checks"]
    environments = json.loads((kiln.folder / "hello.lock").read_text())["environments"]
    assert {pin["platform"] for pin in environments} == {"linux-x86_64", "linux-aarch64"}

    error = kiln("build", "hello.yaml", "--locked", "--set", "tests=[[hello, stray]]", code=4).err
    assert "an instruction that cortex-a72 lacks" in error
