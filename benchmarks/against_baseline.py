"""Hold part of a cold build against upstream's finished one, where there is no time for both on one machine.

FOLDER is that of `nox -s bench -- FOLDER --cases baseline`. The baseline's objects are ranked by their time,
and every Nth is compiled as a build would. That gives an estimate of the whole, and shows how much machine code
the speed-ups change.
"""

from __future__ import annotations

import argparse
import os
from collections import Counter
from functools import cache
from pathlib import Path

from build_speed import RECIPE, timed
from elftools.elf.elffile import ELFFile
from sample_speed import seconds

from torchkiln.api import plan
from torchkiln.compile.journal import read_journal
from torchkiln.compile.ninja import build_targets, generate_sources, stale_objects, units
from torchkiln.compile.precompile import plan_headers
from torchkiln.events import ignore
from torchkiln.fs import fresh_dir, read_state, remove
from torchkiln.job import Job, Settings
from torchkiln.pipeline import open_job, run_stages
from torchkiln.workspace import Workspace


def logged_seconds(log: Path) -> dict[str, float]:
    rows = [line.split("\t") for line in log.read_text().splitlines()[1:]]
    return {output: (int(end) - int(start)) / 1000 for start, end, _, output, _ in rows}


def functions(path: Path) -> Counter[bytes]:
    """The code of each. One that only lies at another distance from a static function counts as different."""
    with path.open("rb") as stream:
        elf = ELFFile(stream)
        section = cache(lambda index: elf.get_section(index).data())
        table = elf.get_section_by_name(".symtab")
        return Counter(
            section(symbol["st_shndx"])[symbol["st_value"] : symbol["st_value"] + symbol["st_size"]]
            for symbol in (table.iter_symbols() if table else ())
            if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]
        )


def prepare(job: Job) -> None:
    """All that comes before the bulk of the files. The sets are built here, so that no sampled file pays for one."""
    generate_sources(job)
    plan_headers(job)
    sets = read_state(job.workspace.headers / "plan.json")["sets"]
    scratch = fresh_dir(job.workspace.root / "tmp" / "sample")
    (scratch / "empty.cpp").touch()
    for name, unit in {sets[unit.output]: unit for unit in units(job) if unit.output in sets}.items():
        seconds(job, unit, scratch / "empty.cpp", scratch / "empty.o", name)


def compare(job: Job, baseline: Path, every: int, configuring: float) -> None:
    theirs = logged_seconds(baseline / ".ninja_log")
    before = configuring + timed(lambda: prepare(job))["cpu"]
    ranked = sorted(stale_objects(job), key=lambda output: (theirs[output], output))
    sample = ranked[every // 2 :: every]
    build_targets(job, sample)
    ours = {item.output: item.cpu_seconds for item in read_journal(job.workspace)}
    plain, quick = (sum(times[output] for output in sample) for times in (theirs, ours))
    print(
        f"{len(sample)} of {len(ranked)} objects: {plain:.0f} s upstream's way, {quick:.0f} s in torchkiln's"
    )
    whole = before + quick / plain * sum(theirs[output] for output in ranked)
    print(f"Before them, {before / 60:.1f} CPU-minutes. With all of them, an estimated {whole / 60:.0f}.")
    count = changed = 0
    for output in sample:
        code = functions(baseline / output)
        count, changed = count + code.total(), changed + (code - functions(job.build_dir / output)).total()
    print(f"{count - changed} of the sample's {count} functions have the same machine code.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=8, metavar="N")
    options = parser.parse_args()
    os.environ["TORCHKILN_CACHE"] = str(options.folder.resolve() / "cache")
    with open_job(plan(RECIPE).builds[0], Settings(), ignore, purpose="sample") as job:
        baseline = job.project.build_dir(Workspace.of(job.build, job.cache, "baseline"))
        if not (baseline / ".ninja_log").is_file():
            parser.error(f"{options.folder} has no baseline; run the bench with --cases baseline first")
        remove(job.workspace.root)
        run_stages(job, "provision")
        configuring = timed(lambda: run_stages(job, "configure"))["cpu"]
        job.stage, job.env["CCACHE_RECACHE"] = "sample", "1"
        with job.tree.building(job.workspace.rescued):
            compare(job, baseline, options.every, configuring)


if __name__ == "__main__":
    main()
