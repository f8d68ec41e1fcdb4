"""Compile a random sample of a recipe's C++ files the plain way and with their precompiled headers.

It needs no whole build: it configures, plans the headers, and uses no compiler cache for the sample. Each file is
charged its share of the time that its set takes to build. The two objects must define the same strong symbols.
"""

from __future__ import annotations

import argparse
import random
from collections import Counter
from pathlib import Path

from elftools.elf.elffile import ELFFile

from torchkiln.api import plan
from torchkiln.compile.ninja import Unit, generate_sources, short_name, units
from torchkiln.compile.precompile import plan_headers
from torchkiln.events import ignore
from torchkiln.fs import fresh_dir, read_state, remove
from torchkiln.inside.launcher import shared_flags
from torchkiln.job import Job, Settings
from torchkiln.pipeline import open_job, run_stages


def strong_symbols(path: Path, section: str = ".symtab") -> set[str]:
    with path.open("rb") as stream:
        table = ELFFile(stream).get_section_by_name(section)
        return {
            symbol.name
            for symbol in (table.iter_symbols() if table else ())
            if symbol["st_info"]["bind"] == "STB_GLOBAL" and symbol["st_shndx"] != "SHN_UNDEF"
        }


def seconds(job: Job, unit: Unit, source: str | Path, output: Path, header_set: str | None = None) -> float:
    files = ["-MD", "-MF", output.with_suffix(".d"), "-o", output, "-c", source]
    job.run(
        [*(["torchkiln-compile"] if header_set else []), *shared_flags(unit.command), *files],
        cwd=job.build_dir,
        env=job.env | {"TORCHKILN_HEADER_SET": header_set or ""},
    )
    return job.exits[-1].cpu_seconds


def compare(job: Job, count: int) -> bool:
    sets = read_state(job.workspace.headers / "plan.json")["sets"]
    users = Counter(sets.values())
    every = sorted(
        (one for one in units(job) if one.source.endswith((".cc", ".cpp"))), key=lambda one: one.output
    )
    scratch = fresh_dir(job.workspace.root / "tmp" / "sample")
    (scratch / "empty.cpp").touch()
    building: dict[str, float] = {}
    all_plain = all_ours = 0.0
    same = True
    for unit in random.Random(0).sample(every, count):
        plain = ours = seconds(job, unit, unit.source, scratch / "plain.o")
        if name := sets.get(unit.output):
            if name not in building:
                remove(job.workspace.headers / name / "stamp.json")
                building[name] = seconds(job, unit, scratch / "empty.cpp", scratch / "empty.o", name)
            ours = seconds(job, unit, unit.source, scratch / "ours.o", name) + building[name] / users[name]
            if differing := strong_symbols(scratch / "plain.o") ^ strong_symbols(scratch / "ours.o"):
                print(f"these symbols differ: {', '.join(sorted(differing))}")
                same = False
        print(f"{plain:7.1f} s {ours:7.1f} s  {short_name(unit.output)}", flush=True)
        all_plain, all_ours = all_plain + plain, all_ours + ours
    print(f"{all_plain:7.1f} s {all_ours:7.1f} s  {all_plain / all_ours:.2f} times faster")
    saved = (all_plain - all_ours) / count * len(every) / 60
    print(f"At this rate, the {len(every)} C++ files save {saved:.0f} CPU-minutes.")
    return same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("--files", type=int, default=30)
    options = parser.parse_args()
    with open_job(plan(options.recipe).builds[0], Settings(), ignore) as job:
        run_stages(job, "configure")
        job.stage = "sample"
        with job.tree.building(job.workspace.rescued):
            generate_sources(job)
            plan_headers(job)
        return 0 if compare(job, options.files) else 1


if __name__ == "__main__":
    raise SystemExit(main())
