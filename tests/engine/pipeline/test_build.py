"""The whole pipeline, on a small CMake project with the host's tools."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from kiln import HELLO, cached, manifest, workspace, write_files

from torchkiln import api
from torchkiln.core.workspace import STAGES


def append(path, text):
    path.write_text(path.read_text() + text)


def test_the_archive_runs_without_the_cache_and_the_manifest_describes_it(kiln, cache):
    kiln.hello("options: {WITH_SHOUT: yes}\ntests: [[hello]]")
    built = kiln.build()
    shutil.rmtree(cache)

    assert kiln.greeting(built) == "HELLO"
    assert [stage["name"] for stage in built["stages"]] == list(STAGES)
    (artifact,) = built["artifacts"]
    assert Path(artifact["path"]).parent == kiln.folder / "dist"
    assert artifact["sha256"] == hashlib.sha256(Path(artifact["path"]).read_bytes()).hexdigest()
    record = manifest(built)
    assert record["version"] == "1.2.0"
    assert record["effective_options"]["WITH_SHOUT"] is True
    assert record["effective_options"]["WITH_ZORK"] is False
    assert record["artifacts"][0]["sha256"] == artifact["sha256"]
    assert "test: hello" in record["checks"]
    assert sorted(path.name for path in (kiln.folder / "src").iterdir()) == sorted(HELLO)


def test_only_the_stages_that_a_change_reaches_run_again(kiln):
    kiln.hello()
    first = kiln.build()
    again = kiln.build("--jobs", "1", "--out", "elsewhere")
    assert cached(again) == list(STAGES[1:])
    assert again["artifacts"][0]["sha256"] == first["artifacts"][0]["sha256"]

    source = kiln.folder / "src" / "greeting.cpp"
    source.write_text(source.read_text().replace('"hello"', '"howdy"'))
    edited = kiln.build("--force")
    assert kiln.greeting(edited) == "howdy"
    assert cached(edited) == ["provision"]


def test_a_changed_option_never_meets_the_old_cmake_cache(kiln):
    kiln.hello()
    assert kiln.greeting(kiln.build("--set", "options.WITH_SHOUT=on")) == "HELLO"
    assert kiln.greeting(kiln.build("--force")) == "hello"


def test_an_artifact_from_other_inputs_is_kept(kiln):
    kiln.hello()
    first = kiln.build()
    refused = kiln("build", "hello.yaml", "--set", "options.WITH_SHOUT=on", code=2)
    assert "package.local" in refused.err
    assert "compile: started" not in refused.err
    labelled = kiln.build("--set", "options.WITH_SHOUT=on", "--set", "package={local: loud, post: 2}")
    assert labelled["artifacts"][0]["path"].endswith("-1.2.0.post2+loud.tar.gz")
    assert (kiln.greeting(first), kiln.greeting(labelled)) == ("hello", "HELLO")

    Path(first["manifest"]).unlink()
    Path(first["artifacts"][0]["path"]).write_text("somebody's file")
    kiln("build", "hello.yaml", code=2)
    assert Path(first["artifacts"][0]["path"]).read_text() == "somebody's file"


def test_a_recipe_inside_its_own_source_stays_cached(kiln):
    write_files(
        kiln.folder, HELLO | {"r.yaml": "{schema: 1, project: cmake, source: {path: .}, toolchain: host}"}
    )
    kiln.build(recipe="r.yaml")
    assert cached(kiln.build("--out", "other", recipe="r.yaml")) == list(STAGES[1:])


def test_the_hosts_variables_do_not_reach_the_build(kiln, monkeypatch):
    kiln.hello("env: {MINE: 'a b; $(c) \"d\"'}")
    append(
        kiln.folder / "src" / "CMakeLists.txt",
        'file(WRITE ${CMAKE_BINARY_DIR}/seen "$ENV{MINE}|$ENV{SECRET}")\n',
    )
    monkeypatch.setenv("SECRET", "leaked")
    monkeypatch.setenv("CXXFLAGS", "-DSHOUT")
    built = kiln.build()
    assert kiln.greeting(built) == "hello"
    assert (workspace(built) / "build" / "seen").read_text() == 'a b; $(c) "d"|'


def test_an_options_text_arrives_unchanged(kiln):
    text = 'a;b ${HOME} "q" ]=] \\n'
    kiln.hello(f"options: {{MOTTO: {json.dumps(text)}, LEVEL: 1}}")
    append(
        kiln.folder / "src" / "CMakeLists.txt", 'file(WRITE ${CMAKE_BINARY_DIR}/seen "${MOTTO}|${LEVEL}")\n'
    )
    assert (workspace(kiln.build("--until", "configure")) / "build" / "seen").read_text() == f"{text}|1"


def test_a_dropped_option_stops_the_build_with_the_projects_reason(kiln):
    kiln.hello("options: {WITH_ZORK: on}")
    for _ in range(2):
        result = kiln("build", "hello.yaml", "--json", code=4)
        assert "WITH_ZORK was asked to be on" in result.json["error"]["message"]
        assert "Cannot find libzork. Turning WITH_ZORK off" in result.json["error"]["message"]
        assert "compile: started" not in result.err
    assert not (kiln.folder / "dist").exists()


@pytest.mark.parametrize(
    ("files", "option", "message"),
    [
        ({}, "WITH_SHUOT", "Did you mean 'WITH_SHOUT'"),
        ({"sub/CMakeLists.txt": "set(WITH_SHOUT OFF)\n"}, "WITH_SHOUT", "left it off in sub/"),
    ],
)
def test_an_option_without_effect_is_refused(kiln, files, option, message):
    kiln.hello(f"options: {{{option}: on}}")
    write_files(kiln.folder / "src", {"sub/CMakeLists.txt": ""} | files)
    append(kiln.folder / "src" / "CMakeLists.txt", "add_subdirectory(sub)\n")
    assert message in kiln("build", "hello.yaml", code=4).err


def test_a_missing_library_shows_before_compiling(kiln):
    kiln.hello()
    append(kiln.folder / "src" / "CMakeLists.txt", "target_link_libraries(hello m zork)\n")
    result = kiln("build", "hello.yaml", code=1)
    assert "hello will link -lzork" in result.err
    assert "compile: started" not in result.err


def test_a_compile_error_is_shown_with_its_context_and_log(kiln):
    kiln.hello()
    append(kiln.folder / "src" / "main.cpp", "int broken = undeclared_name;\n")
    error = kiln("build", "hello.yaml", "--json", code=1).json["error"]
    assert [
        line for line in error["message"].splitlines() if line.startswith(">") and "undeclared_name" in line
    ]
    assert "undeclared_name" in Path(error["log"]).read_text()


def test_nothing_is_delivered_when_a_test_fails(kiln):
    kiln.hello("tests: [[python3, check.py]]")
    kiln.write({"check.py": "raise SystemExit('wrong greeting')\n"})
    result = kiln("build", "hello.yaml", code=4)
    assert "hello.yaml:6" in result.err
    assert "wrong greeting" in result.err
    assert not (kiln.folder / "dist").exists()

    kiln.write({"check.py": "import os\nassert os.listdir(os.environ['TORCHKILN_ARCHIVE'])\n"})
    assert "compile" in cached(kiln.build())


@pytest.mark.linux
def test_spaces_and_accents_in_paths(kiln, monkeypatch):
    monkeypatch.setenv("TORCHKILN_CACHE", str(kiln.folder / "mon caché"))
    kiln.hello()
    assert kiln.greeting(kiln.build("--out", "résultat final")) == "hello"
    assert "cannot cope" in kiln("build", "linux-cpu-mirror", code=3).err


def test_a_moved_cache_is_not_trusted_blindly(kiln, cache, monkeypatch):
    kiln.hello()
    kiln.build("--until", "compile")
    monkeypatch.setenv("TORCHKILN_CACHE", str(cache.rename(cache.with_name("moved"))))
    assert kiln.greeting(kiln.build()) == "hello"


def test_accelerate_off_compiles_plainly(kiln):
    kiln.hello("accelerate: false")
    built = kiln.build()
    assert not (workspace(built) / "state" / "compiles.jsonl").exists()
    assert kiln.greeting(built) == "hello"


def test_the_api_builds_and_reports_events(kiln):
    kiln.hello()
    events = []
    result = api.build("hello.yaml", out="made", on_event=events.append)
    assert [artifact.kind for artifact in result.artifacts] == ["archive"]
    assert result.manifest.parent == kiln.folder / "made"
    assert [event.stage for event in events if isinstance(event, api.StageFinished)] == list(STAGES)
    assert any(isinstance(event, api.Progress) and event.item == "main.cpp.o" for event in events)
    with pytest.raises(api.InputError, match="unknown stage"):
        api.build("hello.yaml", until="compil")
