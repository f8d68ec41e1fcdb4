"""What is decided before anything is fetched: defaults, refusals, `init`, and nvcc's flags."""

from pathlib import Path

import pytest

from torchkiln.artifacts.binary import Binary
from torchkiln.artifacts.inspection.identity import PackageMetadata, needed_torch
from torchkiln.core.errors import MismatchError
from torchkiln.payload.launcher.drivers import for_nvcc
from torchkiln.targets.gpus.cuda import architectures
from torchkiln.targets.gpus.cuda.verify import check_gpu_code

RECIPE = """\
schema: 1
project: extension
source: {pypi: torch-scatter==2.1.2}
platform: linux-x86_64
torch: {version: 2.6.0}
"""


@pytest.fixture
def plan(kiln):
    kiln.write({"r.yaml": RECIPE})

    def planned(*settings, recipe="r.yaml", code=0):
        result = kiln("plan", recipe, "--json", *(f"--set={one}" for one in settings), code=code).json
        return result["error"] if code else result["builds"][0]

    return planned


def test_cuda_and_the_compiler_follow_the_torch(plan):
    found = plan()
    assert (found["cuda"]["version"], found["cuda"]["libraries"]) == ("12.4", "wheels")
    assert found["cuda"]["archs"] == ["5.0", "6.0", "7.0", "7.5", "8.0", "8.6", "9.0"]
    assert (found["cxx11_abi"], found["env"]["FORCE_CUDA"]) == (False, "1")
    assert "gxx=12" in found["toolchain"]["packages"]
    assert "clangxx=19" in plan("torch={recipe: linux-cpu-mirror}")["toolchain"]["packages"]


@pytest.mark.parametrize("host", ["toolchain=host", "cuda.root=/usr/local/cuda"])
def test_with_the_hosts_toolkit_it_still_takes_the_torchs_cuda_libraries(plan, host):
    assert plan(host)["cuda"]["libraries"] == "wheels"


def test_the_build_has_the_filelock_that_a_new_cpp_extension_imports(plan):
    new, old = (plan(f"torch.version={one}", "cuda=null") for one in ("2.14.1", "2.13.0"))
    assert ["filelock" in found["toolchain"]["packages"] for found in (new, old)] == [True, False]


def test_null_builds_for_the_cpu_wherever_it_is_written(kiln, plan):
    kiln.write({"cpu.yaml": RECIPE + "cuda: null\n", "child.yaml": "extends: ./cpu.yaml\npython: 3.11\n"})
    for found in (plan("cuda=null"), plan(recipe="cpu.yaml"), plan(recipe="child.yaml")):
        assert (found["cuda"], found["env"]["FORCE_CUDA"]) == (None, "0")
        assert "gxx=12" in found["toolchain"]["packages"]
    assert plan("cuda.archs=[8.6]", recipe="child.yaml")["cuda"]["archs"] == ["8.6"]


def test_a_known_package_gets_its_switches_and_only_its_gpus(plan):
    found = plan("source.pypi=Flash_Attn")
    assert found["env"]["FLASH_ATTENTION_FORCE_BUILD"] == "TRUE"
    assert found["cuda"]["archs"] == ["8.0", "8.6", "9.0"]
    assert "FLASH_ATTENTION_FORCE_BUILD" not in plan()["env"]


def test_torchaudio_pairs_with_its_torch(plan):
    assert plan(recipe="audio-cpu")["source"]["debian"] == "pytorch-audio_2.6.0.orig.tar.gz"
    older = plan("torch={version: 2.0.1}", "platform=linux-x86_64", recipe="audio-cpu")
    assert (older["version"], older["env"]["BUILD_VERSION"]) == ("2.0.2", "2.0.2")
    assert "does not pair" in plan("version=2.5.1", recipe="audio-cpu", code=2)["message"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["torch=null"], "needs a torch"),
        (["torch={recipe: linux-cpu-mirror}", "cuda={version: 12.4, archs: [8.6]}"], "has no CUDA"),
        (["torch.version=3.0.0"], "cannot tell for which CUDA"),
        (["torch={python: ./nowhere}"], "cannot run"),
        (["torch={python: /bin/true}"], "does not answer as Python"),
        (["source.pypi=flash-attn", "cuda=null"], "only for CUDA"),
        (["source.pypi=flash-attn", "cuda.archs=[7.5]"], "8.0 or later"),
        (["source.pypi=a b"], "not a requirement"),
        (["source.pypi=a[extra]"], "more than a name"),
        (["options.WITH_X=on"], "no option"),
        (["env.FORCE_CUDA=0"], "sets FORCE_CUDA itself"),
        (["project=cmake", "toolchain.wheels=[six]"], "no effect on project cmake"),
    ],
)
def test_refusals(plan, settings, words):
    assert words in plan(*settings, code=2)["message"]


@pytest.mark.parametrize(
    ("package", "source"),
    [
        ("torch-scatter==2.1.2", {"pypi": "torch-scatter==2.1.2"}),
        ("git+https://example.org/a/b.git@v1", {"git": "https://example.org/a/b.git", "ref": "v1"}),
        ("git@example.org:a/b.git", {"git": "git@example.org:a/b.git"}),
        ("https://example.org/a.tar.gz", {"archive": "https://example.org/a.tar.gz"}),
        ("torchaudio", {"git": "https://github.com/pytorch/audio", "ref": "v2.6.0"}),
    ],
)
def test_init_writes_a_recipe_that_plans(kiln, package, source):
    kiln("init", "--extension", package, "--torch", "linux-cuda12", "--gpu", "RTX 3090")
    (build, *_) = kiln("plan", "--json").json["builds"]
    assert build["cuda"]["archs"] == ["8.6"]
    assert source.keys() <= build["source"].keys()
    assert all(build["source"][key] == value for key, value in source.items() if package != "torchaudio")


@pytest.mark.parametrize(
    "flags",
    [
        ["--extension", "a"],
        ["--extension", "a", "--torch", "no-such"],
        ["--extension", "./b", "--torch", "2.6.0"],
    ],
)
def test_init_writes_nothing_for_bad_arguments(kiln, flags):
    kiln("init", *flags, code=2)
    assert not (kiln.folder / "recipe.yaml").exists()


def nvcc(flags, replace=False):
    settings = {"host": "g++", "archs": architectures.for_nvcc(["8.6+PTX"]), "replace": replace}
    return " ".join(for_nvcc(["nvcc", *flags.split()], settings))


def test_nvcc_gets_the_recipes_architectures():
    ours = (
        "nvcc -ccbin g++ -c a.cu -gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_86,code=compute_86"
    )
    assert nvcc("-ccbin cc -c a.cu") == ours
    assert nvcc("-gencode arch=compute_75,code=sm_75 -c a.cu -arch=native", replace=True) == ours
    assert nvcc("-arch sm_86 -c a.cu") == "nvcc -ccbin g++ -arch sm_86 -c a.cu"
    with pytest.raises(SystemExit, match=r": 75 native$"):
        nvcc("--generate-code=arch=compute_75,code=[sm_75] -arch native -arch=sm_86 -c a.cu")


@pytest.mark.parametrize(
    ("wanted", "found"), [(["8.6"], []), (["8.6"], ["8.0", "8.6"]), ([], ["8.6"]), (["8.6+PTX"], ["8.6"])]
)
def test_a_wheel_has_the_gpu_code_that_was_asked_for_and_no_other(wanted, found):
    def check(archs):
        bundled = {Path("a.libs/libcublas.so"): Binary("elf", "linux", "x86_64", cuda_archs=("5.0",))}
        own = {Path("a/_C.so"): Binary("elf", "linux", "x86_64", cuda_archs=tuple(archs))}
        return list(check_gpu_code(wanted, bundled | own))

    check(wanted)
    with pytest.raises(MismatchError, match="the recipe asks for GPU code"):
        check(found)


@pytest.mark.parametrize(
    ("version", "requires", "needed"),
    [
        ("2.1.2+pt26cu124", [], "==2.6.*"),
        ("2.1.2+pt210cpu", [], "==2.10.*"),
        ("2.7.4+cu12torch2.6cxx11abiFALSE", ["torch"], "==2.6.*"),
        ("1+torch2.6.0.cpu", ["torch===2.6.0"], "===2.6.0"),
        ("1", ["torch-scatter>=2", "torch (>=2.4)", "torch==1; extra == 'old'"], ">=2.4"),
        ("1", ["torchvision==1"], None),
    ],
)
def test_the_torch_that_a_wheel_needs(version, requires, needed):
    assert needed_torch(PackageMetadata("a", version, tuple(requires))) == needed
