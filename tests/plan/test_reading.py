"""Recipes are read as typed, combined as documented, and refused with file, line and nearest name."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from kiln import ROOT

from torchkiln.core import shipped
from torchkiln.plan.recipe.document import Origin, parse
from torchkiln.plan.recipe.merge import merge

BASE = "schema: 1\nextends: linux-cpu-mirror\n"


def planned(kiln, text, *flags):
    kiln.write({"r.yaml": text})
    return kiln("plan", "r.yaml", "--json", *flags).json["builds"]


def test_an_option_takes_the_inherited_ones_that_need_it_along(kiln):
    recipe = "schema: 1\nextends: linux-cuda12\n"
    for text, flags in (
        ("options: {USE_DISTRIBUTED: off}", ()),
        ("", ("--set", "options.USE_DISTRIBUTED=off")),
    ):
        options = planned(kiln, recipe + text, *flags)[0]["options"]
        assert [options[name] for name in ("USE_GLOO", "USE_NCCL", "USE_MKLDNN")] == [False, False, True]
    kiln.write({"r.yaml": recipe + "options: {USE_DISTRIBUTED: off, USE_GLOO: on}"})
    assert "r.yaml:3: USE_GLOO is on, but it needs" in kiln("plan", "r.yaml", code=2).err


def test_versions_stay_text(kiln):
    builds = planned(kiln, BASE + "python: [3.9, 3.10]\nenv: {A: 010, B: 1.50, C: yes, D: 1e3}")
    assert [build["python"] for build in builds] == ["3.9", "3.10"]
    assert builds[0]["env"] == {"A": "010", "B": "1.50", "C": "yes", "D": "1e3"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("ON", True),
        ("'OFF'", False),
        ("0", False),
        ('"1"', True),
        ("yes", True),
        ("No", False),
        ("TRUE", True),
    ],
)
def test_booleans(kiln, typed, meant):
    assert planned(kiln, BASE + f"options: {{USE_OPENMP: {typed}}}")[0]["options"]["USE_OPENMP"] is meant


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('"NO"', "NO"),
        ("'Off'", "Off"),
        ("!!str yes", "yes"),
        ("NO", False),
        ("\"{{ 'on' if project == 'cmake' else 'off' }}\"", True),
        ("\"{{ project == 'pytorch' }}\"", False),
        ("\"{{ 'NO' if project == 'cmake' else 'SE' }}\"", "NO"),
    ],
)
def test_a_quoted_value_of_a_projects_own_option_stays_text(kiln, typed, meant):
    own = "schema: 1\nproject: cmake\nsource: {path: .}\n"
    assert planned(kiln, own + f"options: {{WORD: {typed}}}")[0]["options"]["WORD"] == meant
    assert planned(kiln, own, "--set", f"extra_options.WORD={typed}")[0]["options"]["WORD"] == meant


def test_a_patchs_condition_reads_a_quoted_option_as_a_boolean(kiln):
    kiln.write({"p.patch": "when: {options: {FAST: on}}\n\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+text\n"})
    recipe = "schema: 1\nproject: cmake\nsource: {path: .}\npatches: [./p.patch]\noptions: {FAST: 'ON'}"
    assert planned(kiln, recipe)[0]["patches"] == ["p"]


@pytest.mark.parametrize(
    ("encoding", "mark", "newline"),
    [
        ("utf-8", "\ufeff", "\n"),
        ("utf-8", "", "\r\n"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\n"),
    ],
)
def test_encodings_and_line_ends(kiln, encoding, mark, newline):
    text = mark + (BASE + "env:\n  WHO: Zoë\n").replace("\n", newline)
    assert planned(kiln, text.encode(encoding))[0]["env"] == {"WHO": "Zoë"}


def test_extends_merges_maps_replaces_lists_and_appends_patches(kiln):
    diff = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+text\n"
    parent = BASE + "patches: [./one.patch]\nenv: {KEPT: a, DROPPED: b}\noutputs: [libtorch]"
    kiln.write({"team/base.yaml": parent, "team/one.patch": diff, "two.patch": diff})
    (build,) = planned(
        kiln, "extends: team/base.yaml\npatches: [./two.patch]\nenv: {DROPPED: null}\noutputs: [wheel]"
    )
    assert build["patches"][-2:] == ["one", "two"]
    assert (build["env"], build["outputs"]) == ({"KEPT": "a"}, ["wheel"])


def test_a_new_kind_of_source_replaces_the_old_whole(kiln):
    kiln.write({"team/base.yaml": BASE + 'source: {git: ../fork, ref: "v{{ version }}"}'})
    (build,) = planned(kiln, "extends: team/base.yaml")
    assert build["source"] == {
        "git": str(kiln.folder / "fork"),
        "ref": "v2.6.0",
        "overlays": [],
        "placeholders": [],
    }
    assert build["patches"] == ["openblas-cblas-dot"]
    (build,) = planned(kiln, "extends: team/base.yaml\nsource: {ref: main}")
    assert (build["source"]["git"], build["source"]["ref"]) == (str(kiln.folder / "fork"), "main")


def test_the_matrix_builds_libtorch_once_per_platform(kiln):
    text = BASE + "platform: [linux-x86_64, linux-aarch64]\npython: [3.11, 3.12]\n"
    text += "exclude: [{platform: linux-aarch64, python: 3.11}]\nenv: {CELL: '{{ arch }}/{{ python }}'}"
    assert [(build["env"]["CELL"], build["outputs"]) for build in planned(kiln, text)] == [
        ("x86_64/3.11", ["wheel", "libtorch"]),
        ("x86_64/3.12", ["wheel"]),
        ("aarch64/3.12", ["wheel", "libtorch"]),
    ]
    (only,) = planned(kiln, text, "--only", "platform=linux-x86_64,python=3.12")
    assert (only["python"], only["outputs"]) == ("3.12", ["wheel", "libtorch"])


def test_set_takes_yaml_and_reaches_into_lists(kiln):
    settings = [
        "python=3.10",
        "options.USE_OPENMP=null",
        "env.CXXFLAGS=-march=haswell -O2",
        "source.overlays.0.at=x/y",
    ]
    (build,) = planned(kiln, BASE, *(word for setting in settings for word in ("--set", setting)))
    assert (build["python"], build["env"]) == ("3.10", {"CXXFLAGS": "-march=haswell -O2"})
    assert "USE_OPENMP" not in build["options"]
    assert [overlay["at"] for overlay in build["source"]["overlays"][:2]] == ["x/y", "third_party/kineto"]


def test_a_child_adds_overlays_to_those_that_it_inherits(kiln):
    text = BASE + "source:\n  overlays: [{at: first, path: .}, inherited, {at: last, path: .}]\n"
    parent, child = (
        [overlay["at"] for overlay in planned(kiln, recipe)[0]["source"]["overlays"]]
        for recipe in (BASE, text)
    )
    assert child == ["first", *parent, "last"]


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "line", "message", "hint"),
    [
        ("pyhton: 3.12", 3, "unknown key 'pyhton'", "'python'"),
        ("pyhton:", 3, "unknown key 'pyhton'", "'python'"),
        ("toolchain:\n  compilr: gcc-12", 4, "unknown key 'toolchain.compilr'", "'compiler'"),
        ("options:\n  USE_NUMPY: on\n  USE_DISTRIBUTD: off", 5, "unknown option", "'USE_DISTRIBUTED'"),
        ("options: {USE_OPENMP: onn}", 3, "neither on nor off", "'on'"),
        ("options: {USE_METAL: on}", 3, "2.6.0 has no option USE_METAL", "options.USE_METAL to null"),
        ("options: {USE_MPI: on}", 3, "needs USE_DISTRIBUTED", "Set options.USE_DISTRIBUTED to on"),
        ("options: {USE_MPS: on}", 3, "MPS does not exist", "macos-arm64-mps"),
        ("options: {USE_CUDA: on}", 3, "no `cuda` section", "cuda.version to 12.4"),
        ("options: [USE_MPI]", 3, "found a list", "a map"),
        ("env: {USE_MPI: 1}", 3, "is a build option", "options.USE_MPI to on"),
        ("env: {CXX: g++}", 3, "replace the locked compiler", "toolchain.compiler"),
        ("env: {MAX_JOBS: 1}", 3, "sets MAX_JOBS itself", "--jobs"),
        ("platform:\n  - linux-x86_64\n  - linux-x86-64", 5, "'linux-x86-64' is not valid", "'linux-x86_64'"),
        ("runner: nativ", 3, "not valid", "'native'"),
        ("outputs: [archive]", 3, "cannot make 'archive'", "wheel, libtorch"),
        ("python: 3.8", 3, "does not support Python 3.8", "3.9, 3.10"),
        ("toolchain: {compiler: gcc-8}", 3, "needs gcc 9.3", "gcc-12"),
        ("python: 3.12\npython: 3.11", 4, "duplicate key 'python', first at r.yaml:3", "Keep one"),
        ("source: {git: a, path: b}", 3, "both git and path", "exactly one"),
        ("source:\n  overlays:\n    - {path: a, at: ../up}", 5, "not a path inside the tree", "third_party"),
        ("source: {git: --upload-pack=x}", 3, "starts with a dash", "real value"),
        ("patches: [./absent.patch]", 3, "cannot read the patch", "relative path"),
        ("skip_patches: [openblas-cblas-dto]", 3, "no patch", "'openblas-cblas-dot'"),
        ("package: {local: 'a b'}", 3, "not valid", "letters, digits"),
        ("env: {A: '{{ verison }}'}", 3, "'verison' is not defined", "'version'"),
        ("env: {A: '{{ version.__class__.__mro__ }}'}", 3, "unsafe", "A template holds"),
        ("env: {A: '{{ 9 ** 9 ** 9 }}'}", 3, "'pow' is not allowed", "A template holds"),
        ("env: {A: '{% for a in version %}{% endfor %}'}", 3, "'for' is not allowed", "A template holds"),
        ("env:\n  A: {{ version }}", 4, "plain text", "Quote"),
        ("env:\n\tA: b", 4, "not valid YAML", "spaces"),
        ("env: !!python/object/apply:os.getcwd []", 3, "no meaning here", "Remove it"),
        ("env: &loop {A: *loop}", 3, "unknown alias", "Define it first"),
        ("env: " + "[" * 50 + "]" * 50, 3, "nest over", "brackets"),
        (f"a: &a {'[' * 15}{']' * 15}\nb: {'[' * 15}*a{']' * 15}", 4, "nest over", "aliases"),
        ("---\nschema: 1", 4, "second YAML document", "one recipe"),
        (BOMB, 7, "expands to over", "fewer aliases"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_mistake_is_named_with_its_line(kiln, text, line, message, hint):
    kiln.write({"r.yaml": (BASE + text).encode()})
    error = kiln("plan", "r.yaml", "--json", code=2).json["error"]
    assert error["code"] == 2
    assert error["message"].startswith(f"r.yaml:{line}: ")
    assert message in error["message"]
    assert hint in error["hint"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"r.yaml": "extends: b.yaml", "b.yaml": "\nextends: ./r.yaml"}, "b.yaml:2: 'extends' makes a cycle"),
        ({"r.yaml": "extends: b.yaml", "b.yaml": BASE + "blas: opnblas"}, "b.yaml:3: blas"),
        ({"r.yaml": "extends: linux-cpu-miror"}, "Did you mean 'linux-cpu-mirror'"),
        ({"r.yaml": "#" * 1_000_001}, "over 1 MB"),
        ({"r.yaml": ""}, "is empty"),
        ({"r.yaml": "- a"}, "not a recipe"),
        ({"r.yaml": b"schema: 1\ndescription: caf\xe9\n"}, "r.yaml:2: not text"),
        ({"r.yaml": "schema: 2\nextends: linux-cpu-mirror"}, "upgrade torchkiln"),
        ({"r.yaml": "project: cmake\nsource: {path: .}"}, "'schema' is missing"),
        ({"r.yaml/file": ""}, "cannot read"),
        ({}, "no recipe"),
    ],
)
def test_unusable_files(kiln, files, message):
    kiln.write(files)
    assert message in kiln("plan", "r.yaml", code=2).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "python"], "not KEY=VALUE"),
        (["--set", "optons.A=1"], "--set optons.A: unknown key 'optons'"),
        (["--set", "env=[a"], "not valid YAML"),
        (["--only", "python=3.9"], "matches no build"),
        (["--only", "platfrm=x"], "Did you mean 'platform'"),
        (["--frobnicate"], "No such option"),
    ],
)
def test_bad_flags(kiln, flags, message):
    result = kiln("plan", "linux-cpu-mirror", "--json", *flags, code=2)
    assert message in result.err
    assert result.json["error"]["code"] == 2


def test_a_token_is_not_shown(kiln):
    kiln.write(
        {
            "r.yaml": BASE
            + "env: {INDEX: 'https://me:s3cret@x.invalid'}\nsource: {git: 'https://me:s3cret@git.example.invalid/fork?token=s3cret'}"
        }
    )
    for flags in ([], ["--json"]):
        shown = kiln("plan", "r.yaml", *flags).out
        assert "https://git.example.invalid/fork" in shown
        assert "s3cret" not in shown


def test_each_key_of_a_plan_stands_apart_from_its_value(kiln):
    rows = [line.split() for line in kiln("plan", "linux-raspberry-pi").out.splitlines()]
    assert ["build_platform", "linux-x86_64"] in rows


def test_every_shipped_recipe_is_listed_and_plans(kiln):
    listed = kiln("list", "--json").json
    assert [row["name"] for row in listed] == list(shipped.recipes())
    assert len({row["description"] for row in listed}) == len(listed)
    for row in listed:
        assert kiln("plan", row["name"], "--json").json["builds"]


def test_init_writes_a_recipe_that_plans_and_never_overwrites(kiln):
    kiln("init")
    assert kiln("plan", "recipe.yaml", "--json").json["builds"][0]["project"] == "pytorch"
    kiln.write({"recipe.yaml": "mine"})
    kiln("init", code=2)
    assert (kiln.folder / "recipe.yaml").read_text() == "mine"


def test_the_schema_accepts_shipped_recipes_and_rejects_a_typo(kiln):
    validator = jsonschema.Draft202012Validator(kiln("schema").json)
    for path in shipped.folder("recipes").rglob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"pyhton": "3.12"})
    assert not validator.is_valid({"runner": "nativ"})


def test_the_reference_page_is_current(kiln):
    page = ROOT / "docs/reference/recipe-keys.md"
    assert page.read_text() == kiln("schema", "--markdown").out, f"run: torchkiln schema --markdown > {page}"


def _document(data):
    return parse(json.dumps({"env": data}), Origin("test", Path()))


MAPS = st.dictionaries(st.sampled_from("abcd"), st.none() | st.text("xyz019.", min_size=1, max_size=3))


@given(MAPS, MAPS)
def test_merging_maps_is_update_then_delete(base, over):
    merged = merge(merge(None, _document(base)), _document(over)).plain()
    assert merged == {"env": {key: value for key, value in (base | over).items() if value is not None}}


@pytest.mark.parametrize(
    "setting",
    ["env" + ".a" * 2000 + "=1", "env" + ".a" * 15 + "=" + "[" * 15 + "]" * 15],
    ids=["key", "both"],
)
def test_a_setting_cannot_nest_deeper_than_a_recipe(kiln, setting):
    assert "nest over 20 deep" in kiln("plan", "linux-cpu", "--set", setting, code=2).err
