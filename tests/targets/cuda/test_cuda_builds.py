"""A small CUDA project, with conda-forge's real toolkit. No GPU is needed."""

import shutil
import subprocess

import pytest
from kiln import manifest, share_conda_packages

from torchkiln.artifacts.binary import read_binary

pytestmark = pytest.mark.linux

PROJECT = {
    "src/CMakeLists.txt": """\
        cmake_minimum_required(VERSION 3.18)
        project(tiny VERSION 1.0 LANGUAGES CUDA)
        set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
        if(OWN_ARCHS)
          set(CMAKE_CUDA_ARCHITECTURES 70)
        endif()
        add_executable(tiny main.cu)
        install(TARGETS tiny)
        """,
    "src/main.cu": """\
        #include <stdio.h>

        namespace {
        __global__ void fill(int *out) { *out = 7; }
        }

        int main(int count, char **) {
          int version;
          cudaRuntimeGetVersion(&version);
          if (count > 1) fill<<<1, 1>>>(nullptr);
          printf("%d", version);
        }
        """,
    "tiny.yaml": """\
        schema: 1
        project: cmake
        source: {path: src}
        cuda: {version: 12.4, archs: [GTX 1080, sm_86+PTX]}
        """,
}


def test_the_archive_has_the_recipes_gpu_code_and_brings_the_runtime(kiln, cache):
    share_conda_packages(cache)
    kiln.write(PROJECT)
    built = kiln.apart("build", "tiny.yaml", "--json").json
    refused = kiln("build", "tiny.yaml", "--set", "options.OWN_ARCHS=on", code=4).err
    assert "for 6.1, 8.6+PTX, but nvcc would compile for 7.0+PTX" in refused
    shutil.rmtree(cache)

    root = kiln.unpack(built)
    assert read_binary(root / "bin" / "tiny").cuda_archs == ("6.1", "8.6+PTX")
    assert "archive: the GPU code is 6.1, 8.6+PTX" in manifest(built)["checks"]
    assert [path.name.partition("-")[0] for path in (root / "lib").iterdir()] == ["libcudart"]
    assert subprocess.check_output([root / "bin" / "tiny"], env={}, text=True) == "12040"
    assert b"tmpxft" not in (root / "bin" / "tiny").read_bytes()


def test_tests_get_the_users_gpus_and_driver_and_no_other_library_of_the_users(kiln, cache, monkeypatch):
    share_conda_packages(cache)
    driver = ["libcuda.so.1", "libnvidia-ptxjitcompiler.so.1"]
    kiln.write(PROJECT | {f"driver/{name}": "" for name in (*driver, "libcublas.so.12")})
    kiln.write({"seen.sh": 'echo "$CUDA_VISIBLE_DEVICES" $(ls "$LD_LIBRARY_PATH") > seen\n'})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{kiln.folder}/absent:{kiln.folder}/driver")
    kiln.apart("build", "tiny.yaml", "--set", "tests=[[sh, seen.sh]]")
    assert (kiln.folder / "seen").read_text().split() == ["2,3", *driver]
