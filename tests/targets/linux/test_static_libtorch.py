"""libtorch-static: reading the build's links, and what `inspect` and `env` make of the zip."""

import subprocess

import pytest
from kiln import write_files

from torchkiln import api
from torchkiln.core.platforms import host_platform
from torchkiln.targets.outputs.static.links import Link, read_link

GRAPH = """\
build lib/libtorch_cpu.so: CXX_SHARED_LIBRARY_LINKER__torch_cpu_Release plain.o avx2.o | lib/libc10.so || other
  LINK_FLAGS = -L/t/lib
  LINK_LIBRARIES = -Wl,-rpath,"\\$$ORIGIN:"  /t/lib/libopenblas.so  lib/libcpuinfo.a  -lsleef  \
-Wl,--whole-archive,"/b/lib/libonnx.a" -Wl,--no-whole-archive  lib/libprotobuf.a  lib/libc10.so

build lib/libtorch.so: CXX_SHARED_LIBRARY_LINKER__torch_Release empty.o | lib/libtorch_cpu.so
  LINK_LIBRARIES = -Wl,--no-as-needed,"lib/libtorch_cpu.so" -Wl,--as-needed  -pthread  lib/libc10.so

build lib/libshm.so: CXX_SHARED_LIBRARY_LINKER__shm_Release shm.o | lib/libtorch.so
  LINK_LIBRARIES = lib/libtorch.so  -lrt

build lib/libc10.so: CXX_SHARED_LIBRARY_LINKER__c10_Release c10.o | lib/libcpuinfo.a
  LINK_LIBRARIES = lib/libcpuinfo.a  -ldl
"""


def test_the_link_has_each_library_after_those_that_it_needs():
    assert read_link(GRAPH, "lib/libtorch.so") == Link(
        whole=["c10.o", "plain.o", "avx2.o", "/b/lib/libonnx.a", "empty.o"],
        archives=["lib/libcpuinfo.a", "lib/libprotobuf.a"],
        outside=["openblas", "sleef", "dl", "pthread"],
    )


@pytest.mark.linux
def test_tch_gets_the_folder_and_no_loader_path(kiln):
    config = 'set(TORCH_CXX_FLAGS "-D_GLIBCXX_USE_CXX11_ABI=1")'
    files = {"build-version": "2.6.0+cpu", "share/cmake/Torch/TorchConfig.cmake": config, "lib/a.c": "int a;"}
    root = write_files(kiln.folder / "libtorch", files | {"lib/libtorch.a": "GROUP ( libtorch_cpu.a )"})
    subprocess.run("cc -c a.c && ar rcs libtorch_cpu.a a.o", shell=True, cwd=root / "lib", check=True)
    asked = ("env", root, "--for", "tch", "--target", host_platform().rust_target)
    found = kiln(*asked, "--json").json
    assert (found["env"], found["rustflags"]) == ({"LIBTORCH": str(root), "LIBTORCH_CXX11_ABI": "1"}, [])

    (root / "lib" / "libtorch.a").write_bytes((root / "lib" / "libtorch_cpu.a").read_bytes())
    assert "upstream's static libraries" in kiln(*asked, code=2).err


@pytest.mark.parametrize(
    ("outputs", "spared"), [("[libtorch-static]", True), ("[libtorch-static, wheel]", False)]
)
def test_the_python_bindings_are_compiled_only_for_an_output_that_holds_them(outputs, spared):
    [planned] = api.plan("linux-libtorch-static", settings=[f"outputs={outputs}"]).builds
    assert ("torch_python" in planned.env.get("TORCHKILN_EMPTY_TARGETS", "")) == spared
