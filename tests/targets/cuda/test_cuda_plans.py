"""What `plan`, `doctor` and `init` make of CUDA, with no toolkit."""

import os
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from kiln import RECIPE
from packaging.requirements import Requirement

from torchkiln.api import InputError, plan
from torchkiln.core.snapshot import FILE, Entry
from torchkiln.engine.pipeline import open_pipeline
from torchkiln.engine.stage_inputs import Settings
from torchkiln.plan.condition import within
from torchkiln.plan.recipe.cuda import Cuda
from torchkiln.plan.recipe.gpu_names import capabilities_of, gpus
from torchkiln.plan.tables import newest_versions
from torchkiln.targets.gpus.cuda import architectures, host_libraries, libraries, tables
from torchkiln.targets.gpus.cuda.driver import driver_finding
from torchkiln.targets.gpus.cuda.target import CudaToolkit
from torchkiln.targets.gpus.cuda.toolkit import locate, toolkit_findings
from torchkiln.targets.systems.linux import links_with_mold, vector_kernels

OLD = "linux-cuda12-torch113"


def build(recipe, *settings):
    return plan(recipe, settings=settings).builds[0]


@pytest.mark.parametrize(
    ("written", "archs"),
    [
        ("[sm_86, 86, 8.6, compute_86]", "8.6"),
        ("'6.1 7.5+PTX 9.0a;8.0, 70'", "6.1;7.5+PTX;9.0a;8.0;7.0"),
        ("sm_61 sm_75", "6.1;7.5"),
        ("[8.6, 8.6+ptx]", "8.6+PTX"),
        ("[pascal, Ampere+PTX, Ada Lovelace]", "6.0;6.1;8.0;8.6+PTX;8.9"),
        ("GTX 1080", "6.1"),
        (
            "[NVIDIA GeForce GTX 750 Ti, gtx1080ti, Tesla V100-SXM2-16GB, NVIDIA H100 80GB HBM3]",
            "5.0;6.1;7.0;9.0",
        ),
        (
            "[1080, 970, Quadro M2000M, NVIDIA TITAN X (Pascal), Quadro RTX 4000 with Max-Q Design]",
            "6.1;5.2;5.0;7.5",
        ),
        ("[NVIDIA RTX 4000 SFF Ada Generation, NVIDIA RTX A2000 12GB, Tesla V100S-PCIE-32GB]", "8.9;8.6;7.0"),
    ],
)
def test_architectures_are_read_as_people_write_them(written, archs):
    assert build("linux-cuda12", f"cuda.archs={written}").env["TORCH_CUDA_ARCH_LIST"] == archs


def test_every_card_has_one_capability_that_a_toolkit_knows_or_is_refused():
    listed = Counter(card for cards in gpus().cards.values() for card in cards)
    for arch, cards in gpus().cards.items():
        assert tables.capability(arch)
        assert {capabilities_of(card) for card in cards if listed[card] == 1} == {(arch,)}
    for card in (card for card, count in listed.items() if count > 1):
        with pytest.raises(ValueError, match="was sold with chips"):
            capabilities_of(card)


@pytest.mark.parametrize(
    ("recipe", "settings", "sides", "remedy"),
    [
        ("linux-cuda13", ["cuda.archs=GTX 1080"], ["CUDA 13.0", "6.1"], "cuda.version=12.8"),
        ("linux-cuda12", ["cuda.archs=[6.1, RTX 5090]"], ["CUDA 12.6", "12.0"], "cuda.version=12.8"),
        ("linux-cuda12", ["cuda.version=12.4"], ["PyTorch 2.14.1", "CUDA 12.4"], "cuda.version=12.8"),
        ("linux-cuda12", ["toolchain.compiler=gcc-14"], ["CUDA 12.6", "gcc 14"], "toolchain.compiler=gcc-12"),
        (
            "linux-cuda12",
            ["toolchain.compiler=clang-19"],
            ["CUDA 12.6", "clang 19"],
            "toolchain.compiler=gcc-12",
        ),
        (OLD, ["cuda.version=13.0"], ["PyTorch 1.13.1", "CUDA 13.0"], "cuda.version=12.4"),
        (OLD, ["cuda.cudnn=9"], ["PyTorch 1.13.1", "cuDNN 9"], "cuda.cudnn=8"),
        (
            OLD,
            ["cuda.version=11.7", "cuda.root=/opt/cuda"],
            ["CUDA 11.7", "gcc 12"],
            "toolchain.compiler=gcc-11",
        ),
        (
            OLD,
            ["cuda.libraries=wheels", "outputs=libtorch"],
            ["wheels", "libtorch"],
            "cuda.libraries=bundled",
        ),
    ],
)
def test_a_clash_names_both_sides_and_its_remedy_works(recipe, settings, sides, remedy):
    with pytest.raises(InputError) as refusal:
        build(recipe, *settings)
    assert all(side in refusal.value.message for side in sides), refusal.value.message
    assert "Set {} to {}".format(*remedy.split("=")) in refusal.value.hint
    build(recipe, *settings, remedy)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (["cuda.archs=[]"], "no architecture"),
        (["cuda.archs=All"], "depend on the machine"),
        (["cuda.archs=Pascall"], "Did you mean 'Pascal'"),
        (["cuda.archs=8.5"], "no compute capability 8.5"),
        (["cuda.archs=K80"], "11.8, cuda.root"),
        (["cuda.archs=12.0", "cuda.version=12.8"], "1.13.1 does not know"),
        (["cuda.version=12"], "not a release of CUDA"),
        (["cuda.version=11.7"], "Set cuda.root"),
        (["options.USE_CUDA=off"], "cuda to null"),
        (["options.USE_CUDNN=on"], "cuda.cudnn"),
        (["env.TORCH_CUDA_ARCH_LIST=7.0"], "cuda.archs"),
        (["platform=macos-arm64", "runner=native", "toolchain=null"], "macos-arm64"),
    ],
)
def test_bad_input_is_refused(settings, said):
    with pytest.raises(InputError) as refusal:
        build(OLD, *settings)
    assert said in f"{refusal.value.message} {refusal.value.hint}"


def test_libraries_come_on_request_and_never_with_the_hosts_toolkit():
    def packages(*settings):
        return set(build("linux-cuda13", *settings).environments["toolchain"])

    assert {"cuda-version=13.0", "libcudnn-dev=9", "nccl"} <= packages()
    assert packages() - packages("options.USE_MAGMA=off") == {"libmagma-devel"}
    assert packages() - packages("options.USE_NCCL=off", "cuda.cudnn=null") == {"libcudnn-dev=9", "nccl"}
    assert packages("cuda.root=/opt/cuda") == set(build("linux-cpu").environments["toolchain"])
    assert build("linux-cuda13", "cuda.cudnn=null").options["USE_CUDNN"] is False
    assert build("linux-jetson-orin").options["USE_NCCL"] is False


@pytest.mark.parametrize(
    ("setting", "compiler"),
    [("cuda.version=12.4", "clang"), ("cuda.version=12.0", "gcc"), ("cuda=null", "gcc")],
)
def test_the_old_recipe_takes_a_compiler_that_its_toolkit_accepts(setting, compiler):
    planned = build(OLD, setting)
    assert planned.facts.compiler == compiler
    assert ("clang16-function-casts" in {patch.name for patch in planned.patches}) == (compiler == "clang")


def test_the_patches_follow_both_versions():
    def patches(recipe, *settings):
        return {patch.name for patch in build(recipe, *settings).patches if patch.name.startswith("cuda12-")}

    assert patches(OLD) - patches(OLD, "cuda.version=12.1") == {"cuda12-thrust-swap"}
    assert "cuda12-graph-instantiate" in patches(OLD, "cuda.version=12.1")
    assert not patches(OLD, "cuda={version: 11.7, root: /opt/cuda}", "toolchain.compiler=gcc-11")
    assert not patches(OLD, "cuda=null") | patches("linux-cuda12")


@pytest.mark.parametrize(("recipe", "gib"), [("linux-cuda12", 5), (OLD, 3), ("linux-cpu", 2)])
def test_attention_kernels_get_most_memory(recipe, gib):
    with open_pipeline(build(recipe), Settings(), print) as pipeline:
        assert pipeline.check_input().memory_per_job == gib << 30


def test_the_builders_processor_does_not_choose_the_kernels():
    def answers(probe, *settings):
        files = {"cmake/Modules/FindAVX.cmake": Entry.of(probe, FILE)}
        return vector_kernels(build(OLD, *settings), files)

    fixed = answers(b"CHECK_C_SOURCE_RUNS(code)")
    assert (fixed["CXX_HAS_AVX2_2"], fixed["CXX_HAS_AVX512_2"]) == ("1", "0")
    assert not answers(b"INCLUDE(CheckCSourceRuns) CHECK_C_SOURCE_COMPILES(code)")
    assert not answers(b"CHECK_C_SOURCE_RUNS(code)", "platform=linux-aarch64")


def test_on_arm_pytorchs_linker_script_gets_gnu_ld():
    assert links_with_mold(build("linux-cuda12"))
    assert not links_with_mold(build("linux-jetson-orin"))
    assert not links_with_mold(build("linux-cuda12", "options.USE_PRIORITIZED_TEXT_FOR_LD=on"))


@pytest.mark.parametrize(
    ("archs", "limits"),
    [("6.1", {"libcudnn<9.11", "nccl<2.29.4"}), ("[7.0, 9.0a+PTX]", {"libcudnn<9.11"}), ("7.5", set())],
)
def test_old_gpus_get_a_cudnn_and_an_nccl_that_have_code_for_them(archs, limits):
    environments = build("linux-cuda12", "cuda.cudnn=9", f"cuda.archs={archs}").environments
    for specs in environments.values():
        assert {
            spec.replace("-dev", "")
            for spec in specs
            if spec.startswith(("libcudnn", "nccl")) and "<" in spec
        } == limits


@pytest.mark.parametrize(
    ("settings", "triton"),
    [
        ([], ['triton~=3.8.0; python_version < "3.15"']),
        (["version=2.6.0", "cuda.libraries=bundled"], ['triton==3.2.0; platform_machine == "x86_64"']),
        (["version=1.13.1", "python=3.10", "cuda.cudnn=8"], []),
    ],
)
def test_a_cuda_wheel_requires_the_triton_of_its_release(settings, triton):
    planned = build("linux-cuda12", *settings)
    task = SimpleNamespace(build=planned, project=planned.project, toolchain=SimpleNamespace(packages=()))
    assert list(CudaToolkit().requirements(task)) == triton


def test_every_release_from_2_0_has_one_triton():
    for version in newest_versions():
        rows = [
            Requirement(row.requires)
            for row in tables.knowledge().triton.rows
            if within(version, row.version)
        ]
        assert [row.name for row in rows] == ["triton"] * within(version, ">=2")


def test_nvidias_wheels_are_required_and_found_where_they_install():
    installed = {"libcublas": "12.4.5.8", "cudnn": "8.9.7.29", "zlib": "1.3"}
    assert list(libraries.requirements("12.4", installed)) == [
        "nvidia-cublas-cu12==12.4.5.*",
        "nvidia-cudnn-cu12==8.9.7.*",
    ]
    assert libraries.provided(build(OLD))["libcudart.*"] == "nvidia/cuda_runtime/lib"
    newer = libraries.provided(build("linux-cuda13"))
    assert (newer["libcublasLt.*"], newer["libcudnn.*"]) == ("nvidia/cu13/lib", "nvidia/cudnn/lib")
    assert set(libraries.provided(build("linux-jetson-orin")).values()) == {None}
    assert libraries.provided(build(OLD, "outputs=[wheel, libtorch]")) == {}


def test_what_a_library_opens_by_name_is_bundled_under_that_name(tmp_path):
    (tmp_path / "libcudnn_ops.so.9.10.2").write_text("ops")
    (tmp_path / "libnvrtc-builtins.so.12.4").write_text("not needed")
    for name in ("libcudnn_ops.so.9", "libcudnn_ops.so"):
        (tmp_path / name).symlink_to("libcudnn_ops.so.9.10.2")
    libraries.copy_companions(["libcudnn.so.9"], [tmp_path / "absent", tmp_path], tmp_path / "lib")
    assert {path.name: path.read_text() for path in (tmp_path / "lib").iterdir()} == {
        "libcudnn_ops.so.9": "ops"
    }


def test_nvccs_flags_are_read_in_both_spellings():
    flags = "-gencode arch=compute_90a,code=sm_90a --generate-code=arch=compute_100,code=[compute_100,sm_100]"
    assert architectures.in_flags(flags) == ("9.0a", "10.0+PTX")
    assert architectures.lacking(["10.0", "9.0", "9.0a+PTX"], ["9.0a", "10.0+PTX"]) == ["9.0", "9.0a+PTX"]


def program(kiln, name, script):
    kiln.write({name: f"#!/bin/sh\n{script}\n"})
    (kiln.folder / name).chmod(0o755)


def test_the_hosts_toolkit_is_held_against_the_recipe(kiln):
    kiln.hello("cuda: {version: 12.4, archs: 8.6, cudnn: 9, root: toolkit}\nenv: {CXX: ./cxx}", recipe=RECIPE)
    program(kiln, "cxx", "echo 'g++ 13.2.0'")
    assert "nvcc does not run" in kiln("doctor", "hello.yaml", code=3).err
    program(kiln, "toolkit/bin/nvcc", "echo 'Cuda compilation tools, release 12.1, V12.1.105'")
    kiln.write({"toolkit/include/cudnn_version.h": "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 9\n"})
    said = kiln("doctor", "hello.yaml", code=3).err
    assert "Set cuda.version to 12.1" in said
    assert "cuDNN 9, and the host has 8.9" in said
    mended = ("doctor", "hello.yaml", "--set", "cuda={version: 12.1, cudnn: 8}")
    assert "takes gcc up to 12" in kiln(*mended, code=3).err
    program(kiln, "cxx", "echo 'g++ 12.2.0'")
    kiln(*mended)


def test_the_hosts_cudnn_and_nccl_are_held_against_the_gpus(kiln):
    kiln.hello("cuda: {version: 12.6, archs: 6.1, cudnn: 9, root: toolkit}\noptions: {USE_NCCL: on}")
    program(kiln, "toolkit/bin/nvcc", "echo 'V12.6.85'")
    kiln.write(
        {
            "toolkit/include/cudnn_version.h": "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR 14\n",
            "toolkit/include/nccl.h": "#define NCCL_MAJOR 2\n#define NCCL_MINOR 29\n#define NCCL_PATCH 7\n",
        }
    )

    def failed(*settings):
        planned = build("hello.yaml", *settings)
        return [one.name for one in toolkit_findings(planned, locate(planned, None)) if not one.ok]

    assert failed() == ["cudnn", "nccl"]
    assert failed("cuda.archs=7.5") == []


@pytest.mark.linux
def test_a_cudnn_under_usr_reaches_a_locked_compiler_without_the_rest_of_usr(kiln, monkeypatch):
    triplet = f"{os.uname().machine}-linux-gnu"
    kiln.write(
        {
            f"usr/include/{triplet}/cudnn_version_v9.h": "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR 3\n",
            "usr/include/cudnn.h": "",
            "usr/include/stdio.h": "",
            f"usr/lib/{triplet}/libcudnn.so": "",
            f"usr/lib/{triplet}/libc.so": "",
        }
    )
    (kiln.folder / "usr/include/cudnn_version.h").symlink_to(f"{triplet}/cudnn_version_v9.h")
    program(kiln, "toolkit/bin/nvcc", "echo 'V12.6.85'")
    monkeypatch.setattr(host_libraries, "USR", kiln.folder / "usr")
    settings = (f"platform=linux-{os.uname().machine}", f"cuda.root={kiln.folder}/toolkit")
    with open_pipeline(build("linux-jetson-orin", *settings), Settings(), print) as pipeline:
        task = pipeline.check_input()
        assert CudaToolkit().host_identity(task) == {"cuda": "12.6.85", "cudnn": "9.3"}
        CudaToolkit().provision(task)
        env = CudaToolkit().environment(task)
    assert f"-Wl,-rpath,{kiln.folder}/toolkit/lib" in env["LDFLAGS"]
    prefix = Path(env["CMAKE_PREFIX_PATH"])
    linked = sorted(str(path.relative_to(prefix)) for path in prefix.glob("*/*") if path.is_file())
    assert linked == ["include/cudnn.h", "include/cudnn_version.h", "lib/libcudnn.so"]

    contained = build("linux-jetson-orin", *settings, "runner=container")
    assert [one.name for one in toolkit_findings(contained, locate(contained, None)) if not one.ok] == [
        "cudnn"
    ]


@pytest.mark.parametrize(
    ("driver", "gpu", "cuda", "warning"),
    [
        ("12.8", "8.9", "{version: 12.6, archs: 8.6}", None),
        ("12.2", "8.6", "{version: 12.6, archs: 8.6}", None),
        ("12.8", "12.0", "{version: 12.6, archs: 8.6+PTX}", None),
        ("12.4", "9.0", "{version: 12.6, archs: 8.6+PTX}", "cannot compile the PTX"),
        ("12.8", "8.6", "{version: 13.0, archs: 8.6}", "cannot run a build for CUDA 13.0"),
        ("10.1", "6.1", "{version: 10.2, archs: 6.1}", "cannot run a build for CUDA 10.2"),
        ("12.8", "8.0", "{version: 12.6, archs: [7.5, 8.6+PTX]}", "gives no code"),
        ("13.0", "12.1", "{version: 13.0, archs: 12.0a+PTX}", "gives no code"),
    ],
)
def test_the_driver_and_the_gpus_are_held_against_the_result(kiln, monkeypatch, driver, gpu, cuda, warning):
    program(
        kiln,
        "bin/nvidia-smi",
        f'[ "$1" ] && echo {gpu} || echo "| Driver Version: 1.0  CUDA Version: {driver} |"',
    )
    monkeypatch.setenv("PATH", str(kiln.folder / "bin"))
    finding = driver_finding(Cuda.model_validate(yaml.load(cuda, yaml.BaseLoader)))
    assert (finding.ok, finding.warning) == (True, bool(warning))
    assert (warning or f"can run the result on {gpu}") in finding.detail


@pytest.mark.linux
def test_a_driver_that_is_too_old_is_shown_and_stops_nothing(kiln, monkeypatch):
    kiln.hello("cuda: {version: 13.0, archs: 8.6}", recipe=RECIPE)
    monkeypatch.setenv("PATH", f"{kiln.folder}/bin:{os.environ['PATH']}")
    program(kiln, "bin/nvidia-smi", "exit 9")
    assert (
        "ok   driver    nvidia-smi reports none"
        in kiln("doctor", "hello.yaml", "--set", "toolchain=null").out
    )
    program(kiln, "bin/nvidia-smi", "echo 'CUDA Version: 12.8'")
    assert "warn driver" in kiln("doctor", "hello.yaml", "--set", "toolchain=null").out
    said = kiln("build", "hello.yaml", "--set", "toolchain=null", "--until", "check").err
    assert "install a driver for CUDA 13.0 or later" in said


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the shipped CUDA recipes are for x86_64")
@pytest.mark.parametrize(
    ("answer", "cuda"),
    [
        (r"printf '8.6\n6.1\n8.6\n'", ("12.6", ["6.1", "8.6"])),
        ("echo 12.0", ("13.0", ["12.0"])),
        ("case $1 in *name) echo GeForce GTX 970;; *) exit 2;; esac", ("12.6", ["5.2"])),
        ("echo 3.5", ("11.8", ["3.5"])),
        ("echo 2.1", None),
        ("echo no driver; exit 9", None),
    ],
)
def test_init_proposes_this_machines_cards(kiln, monkeypatch, answer, cuda):
    program(kiln, "bin/nvidia-smi", answer)
    monkeypatch.setenv("PATH", str(kiln.folder / "bin"))
    kiln("init")
    section = kiln("plan", "recipe.yaml", "--json").json["builds"][0]["cuda"]
    assert (section and (section["version"], section["archs"])) == cuda
