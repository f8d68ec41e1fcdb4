"""Compilers share the memory by what each file needed before, and the estimate and the report follow the same record."""

import itertools
import re
import sys
from pathlib import Path

import pytest
from kiln import workspace

from torchkiln import api
from torchkiln.core.events import ignore
from torchkiln.core.limits import Limits
from torchkiln.core.workspace import Workspace
from torchkiln.engine.compile.costs import with_shipped_times
from torchkiln.engine.compile.estimate import Estimate
from torchkiln.engine.compile.journal import Compile, journal_of, read_journal
from torchkiln.engine.compile.order import urgencies
from torchkiln.engine.compile.shipped_costs import Cost, shipped_costs
from torchkiln.engine.pipeline import open_pipeline
from torchkiln.engine.report import render
from torchkiln.engine.runners import native
from torchkiln.engine.stage_inputs import Settings

MIB = 1 << 20
# Files named big* need 200 MiB. With MEETING set, two small ones end only if they run at the same time.
COMPILER = """\
    #!/bin/sh
    case "$*" in
      *"-c "*big?.cc) python3 -c 'import time; held = b"x" * (200 << 20); time.sleep(0.3)';;
      *"-c "*small?.cc) if [ -n "$MEETING" ]; then
        touch "$MEETING/$$"; tries=0
        while [ $(ls "$MEETING" | wc -l) -lt 2 ]; do sleep 0.1; [ $((tries += 1)) -lt 600 ] || exit 1; done
      fi;;
    esac
    exec c++ "$@"
    """


def test_large_files_run_alone_and_small_ones_together(kiln, monkeypatch):
    kiln.hello(f"env: {{CXX: {kiln.folder}/compiler}}")
    names = ["big1", "big2", "big3", "small1", "small2"]
    project = "cmake_minimum_required(VERSION 3.18)\nproject(p CXX)\nfile(GLOB all *.cc)\n"
    kiln.write(
        {f"src/{name}.cc": f"int {name};" for name in names}
        | {
            "compiler": COMPILER.replace("python3", sys.executable),
            "src/CMakeLists.txt": project + "add_library(p ${all})\ninstall(TARGETS p)\n",
        }
    )
    (kiln.folder / "compiler").chmod(0o755)
    kiln.build("--until", "compile")

    # The budget is now half of this: room for one large file, and for one compiler of unknown size.
    monkeypatch.setattr(native, "host_limits", lambda: Limits(8, 800 * MIB))
    monkeypatch.setattr("torchkiln.targets.projects.cmake.CMakeProject.memory_per_job", lambda *_: 800 * MIB)
    (kiln.folder / "meeting").mkdir()
    flags = ["--set", f"env.MEETING={kiln.folder / 'meeting'}", "--set", "env.CXXFLAGS=-O1"]
    built = kiln.build("--until", "compile", *flags)
    big = [item for item in read_journal(Workspace(workspace(built))) if "big" in item.output]
    assert len(big) == 3
    assert min(item.peak_memory for item in big) > 200 * MIB
    # Each holds its memory for 0.3 s, so compilers that overlapped would start closer than that.
    starts = sorted(item.start for item in big)
    assert min(later - earlier for earlier, later in itertools.pairwise(starts)) > 0.3


def test_a_file_that_failed_starts_first_and_then_the_longest(kiln):
    kiln.hello()
    # The long file's library is the last in the manifest, and fewer steps wait for it.
    project = """\
        cmake_minimum_required(VERSION 3.18)
        project(p CXX)
        add_library(low SHARED a.cc b.cc c.cc)
        add_library(high SHARED long.cc)
        target_link_libraries(high low)
        install(TARGETS low high)
        """
    sources = {f"src/{name}.cc": f"int {name};" for name in "abc"}
    long = "#include <regex>\nint groups() { return std::regex().mark_count(); }"
    kiln.write(sources | {"src/long.cc": long, "src/CMakeLists.txt": project})
    flags = ("--until", "compile", "--jobs", "1")
    space = Workspace(workspace(kiln.build(*flags)))

    def order():
        return [item.output.rpartition("/")[2].removesuffix(".cc.o") for item in read_journal(space)]

    assert order() == ["a", "b", "c", "long"]

    kiln.write({name: f"{text}\n" for name, text in sources.items()} | {"src/long.cc": f"{long}\n"})
    kiln.write({"src/b.cc": "broken"})
    kiln("build", "hello.yaml", *flags, code=1)
    assert order() == ["long", "a", "b"]

    kiln.write(sources | {"src/long.cc": long})
    kiln.build(*flags)
    assert order() == ["b", "long", "a", "c"]
    assert list(space.root.rglob("libhigh.so"))


def test_urgency_rises_with_each_doubling_of_the_mean_cost():
    seconds = {"a": 1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 15, "g": 50, "built": 900}
    costs = {output: Cost(cost, 0) for output, cost in seconds.items()}
    stale = [*"abcdefg", "new"]
    assert urgencies(stale, costs, ["a", "built"]) == {"f": 1, "g": 3, "a": 4}
    assert urgencies(stale, {}, []) == urgencies(["a"], {"a": Cost(0, 0)}, []) == {}


@pytest.mark.parametrize("costs", [{}, {"a.cpp.o": Cost(4, 0)}, {"b.cu.o": Cost(24, 0)}])
def test_a_new_cuda_file_is_expected_to_take_longer(costs):
    now = [0.0]
    estimate = Estimate(["a.cpp.o", "b.cu.o", "c.cu.o"], costs, lambda: now[0])
    now[0] = 4
    estimate.finished("a.cpp.o")
    assert estimate.seconds_left == pytest.approx(48)


def test_the_estimate_weighs_files_by_their_cost():
    now = [0.0]
    costs = {"light": Cost(1, 0), "usual": Cost(10, 0), "heavy": Cost(79, 0), "built": Cost(500, 0)}
    estimate = Estimate(["light", "usual", "heavy", "new"], costs, lambda: now[0])
    estimate.finished("light")
    assert estimate.seconds_left is None
    now[0] = 22
    estimate.finished("usual")
    assert estimate.seconds_left == pytest.approx(2 * (79 + 30))
    estimate.finished("heavy")
    estimate.finished("new")
    assert estimate.seconds_left is None


def test_the_estimate_follows_the_recent_speed():
    now, outputs = [0.0], [f"{number}.o" for number in range(100)]
    estimate = Estimate(outputs, {}, lambda: now[0])
    for number, output in enumerate(outputs[:50]):
        now[0] += 10 if number < 30 else 1
        estimate.finished(output)
    assert estimate.seconds_left == pytest.approx(50)


def test_a_first_build_has_the_shipped_costs_scaled_to_this_machine():
    (build,) = api.plan("linux-cpu-mirror").builds
    shipped = shipped_costs(build)
    light, *_, heavy = sorted(shipped, key=lambda output: shipped[output].cpu_seconds)
    with open_pipeline(build, Settings(), ignore) as pipeline:
        first = with_shipped_times(pipeline.check_input(), {})
        later = with_shipped_times(pipeline.check_input(), {heavy: Cost(2 * shipped[heavy].cpu_seconds, 0)})
    assert list(urgencies([light, heavy], first, [])) == [heavy]
    assert all(later[name].cpu_seconds == 2 * cost.cpu_seconds for name, cost in first.items())


def test_plan_gives_the_cost_on_this_host(kiln, monkeypatch):
    def cost(recipe, cores, gibibytes):
        monkeypatch.setattr("torchkiln.workflows.plan.host_limits", lambda: Limits(cores, gibibytes << 30))
        return vars(api.forecasts(api.plan(recipe))[0])

    small, large, starved = (cost("linux-cpu-mirror", *limits) for limits in ((2, 24), (16, 64), (16, 4)))
    assert (small["jobs"], large["jobs"], starved) == (2, 16, small)
    assert small["seconds"] > 5 * large["seconds"] > 5 * small["cpu_seconds"] / 16
    assert (small["basis"], small["unmeasured"]) == ("linux-cpu-mirror", ())
    assert cost("vision-cpu", 2, 24)["seconds"] is None
    assert "first build     over " in kiln("plan", "linux-cuda12").out


def test_a_build_leaves_a_report_even_when_it_fails(kiln):
    kiln.hello()
    report = workspace(kiln.build()) / "logs" / "report.html"
    page = report.read_text()
    assert (page.count("<rect"), "greeting.cpp.o" in page, "stopped in" in page) == (2, True, False)
    assert not re.search(r"\b(src|href)=|url\(|<script", page)

    kiln.build()
    assert report.read_text() == page

    kiln.write({"src/main.cpp": "broken"})
    assert str(report) in kiln("build", "hello.yaml", "--force", code=1).err
    assert "stopped in the compile stage" in report.read_text()
    assert '<rect class="failed"' in report.read_text()

    # The journal of a killed build may end in half a row.
    space = Workspace(report.parents[1])
    journal_of(space).write_text(journal_of(space).read_text() + '{"kind": "obj')
    assert [Path(item.output).name for item in read_journal(space) if item.failed] == ["main.cpp.o"]


def test_the_timeline_has_a_row_for_each_compiler_and_names_stay_text():
    spans = {"<b>.o": (0, 4), "c.o": (1, 1), "d.o": (2, 2)}
    compiles = [Compile(name, "plain", False, *span, 1, 1) for name, span in spans.items()]
    page = render("a&b", [], compiles, None)
    assert re.findall(r'x="(\d+)\.0+%" width="(\d+)\.0+%" y="(\d+)"', page) == [
        ("0", "100", "0"),
        ("25", "25", "40"),
        ("50", "50", "40"),
    ]
    assert ("<b>" in page, "&lt;b&gt;.o" in page, "a&amp;b" in page) == (False, True, True)
