"""The OpenMP runtime of libtorch-static, alone and beside a program's own OpenMP code."""

import os
import subprocess
from pathlib import Path

import pytest
from kiln import write_files

from torchkiln.core.masking import Mask
from torchkiln.engine.executor import Executor
from torchkiln.engine.runners.native import NativeRunner
from torchkiln.targets.outputs.static import openmp

pytestmark = pytest.mark.linux

SOURCES = {
    # A region as clang compiles it, with more variables than registers can pass.
    "torch.c": """\
void __kmpc_fork_call(void *, int, void *, ...);
int omp_get_thread_num(void);

static void body(int *global, int *own, long a, long b, long c, long d, long e, long f, long *sums) {
  sums[omp_get_thread_num()] = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + *own;
}

void torch(long *sums) { __kmpc_fork_call(0, 7, body, 1L, 2L, 3L, 4L, 5L, 6L, sums); }
""",
    "main.c": """\
#include <stdio.h>

void torch(long *);
int own(void);
int omp_get_max_threads(void);

static int threads;
__attribute__((constructor(101))) static void as_openblas_does(void) { threads = omp_get_max_threads(); }

int main(void) {
  long sums[3] = {0};
  torch(sums);
  printf("%d threads: %ld %ld %ld, %d", threads, sums[0], sums[1], sums[2], own());
}
""",
    "gcc.c": """\
int own(void) {
  int times = 0;
#pragma omp parallel reduction(+ : times)
#pragma omp single
  ++times;
  return times;
}
""",
    "clang.c": "int __kmpc_fork_call(void); int own(void) { return __kmpc_fork_call(); }",
    "libomp.c": "int __kmpc_fork_call(void) { return 1; }",
}
TORCH = ["joined.o", "omp_on_gomp.o", "sealed.a"]
RIGHT = "3 threads: 91 92 93, 1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("openmp"), SOURCES | {"libomp.map": "VERSION { global: *; };"})
    env = {"PATH": os.environ["PATH"], "CC": "gcc"}
    executor = Executor(NativeRunner(None), "package", root / "log", root, {}, Mask([]), (), [], env)
    original = Path(executor.capture(["gcc", f"-print-file-name={openmp.RUNTIME}"]).strip())
    openmp.adapter(executor, root)
    for command in (
        ["ar", "rcs", "sealed.a", *openmp.runtime_members(executor, original, root)],
        ["gcc", "-fopenmp", "-fPIC", "-c", *SOURCES],
        ["ld", "-r", openmp.TO_ADAPTER, "torch.o", "-o", "joined.o"],
        ["gcc", "-fopenmp", "-shared", "gcc.o", "-o", "libown.so"],
        ["gcc", "-shared", "libomp.o", "-Wl,--version-script=libomp.map", "-o", "libomp.so"],
        ["gcc", "-shared", "clang.o", root / "libomp.so", "-o", "libown_clang.so"],
    ):
        executor.run(command)
    return root


def link(folder, *inputs):
    command = ["gcc", "-fopenmp", "main.o", *inputs, "-ldl"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def output_of(folder, *inputs):
    linked = link(folder, *inputs)
    assert (linked.returncode, linked.stderr) == (0, "")
    return subprocess.check_output(["./a.out"], cwd=folder, env={"OMP_NUM_THREADS": "3"}, text=True)


@pytest.mark.parametrize("own", ["gcc.o", "./libown.so", "./libown_clang.so"])
def test_a_programs_own_region_is_right_on_either_side_of_torch(folder, own):
    assert output_of(folder, own, *TORCH) == RIGHT
    assert output_of(folder, *TORCH, own) == RIGHT


def test_a_shared_library_is_not_given_the_runtime(folder):
    assert output_of(folder, *TORCH, "./libown.so", "-rdynamic") == RIGHT
    exported = subprocess.check_output(["nm", "-D", "--defined-only", "a.out"], cwd=folder, text=True)
    assert [name for name in exported.split() if name.startswith(("GOMP_", "omp_", "__kmpc_"))] == []


def test_code_from_clang_links_only_if_its_runtime_comes_first(folder):
    refused = link(folder, "clang.o", *TORCH, "./libomp.so")
    assert refused.returncode
    assert "link libomp before the static libtorch" in refused.stderr
    late = link(folder, *TORCH, "clang.o", "./libomp.so")
    assert late.returncode
    assert "__kmpc_fork_call" in late.stderr
    # LLVM's runtime also has the functions of GCC's.
    assert output_of(folder, "clang.o", "./libomp.so", "-Wl,--no-as-needed", "-lgomp", *TORCH) == RIGHT
