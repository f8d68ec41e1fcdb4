"""Commands for building: `doctor`, `build`, `bundle`, `rebuild` and `worker`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from torchkiln import api
from torchkiln.cli.options import (
    json_option,
    locked_option,
    offline_option,
    recipe_options,
    selection_options,
)
from torchkiln.cli.output import echo, print_json, print_notices, show_progress

_MAX_SHOWN = 20


@click.command("doctor")
@click.argument("recipe", default="recipe.yaml")
@selection_options
@json_option
def doctor(recipe: str, as_json: bool, **flags: Any) -> None:
    """Check that this host can build RECIPE (recipe.yaml): tools, memory and disk. Changes nothing."""
    result = api.doctor(recipe, **flags)
    if not as_json:
        for name, findings in result.checks.items():
            echo(name)
            width = max((len(finding.name) for finding in findings), default=0) + 2
            for finding in findings:
                verdict = "warn" if finding.warning else "ok" if finding.ok else "FAIL"
                echo(f"  {verdict:<5}{finding.name:<{width}}{finding.detail}")
                if finding.warning:
                    echo(f"  {'':<5}{'':<{width}}{finding.hint}")
    result.raise_for_failures()
    if as_json:
        print_json(result.to_json())


@click.command("build")
@click.argument("recipes", nargs=-1, metavar="[RECIPE]...")
@selection_options
@click.option("--out", default="dist", metavar="DIR", show_default=True, help="Where verified artifacts go.")
@click.option(
    "--until",
    default="verify",
    metavar="STAGE",
    help="Stop after check, fetch, patch, provision, configure, compile or package.",
)
@click.option(
    "--jobs",
    "-j",
    type=int,
    metavar="N",
    help="Compilers at once. Default: what the cores and the memory allow.",
)
@offline_option
@locked_option
@click.option("--force", is_flag=True, help="Overwrite artifacts that were made from other inputs.")
@click.option("--discard-edits", is_flag=True, help="Drop your edits in the work tree.")
@click.option(
    "--verify",
    default="standard",
    metavar="LEVEL",
    help="standard, or upstream to also run PyTorch's own tests.",
)
@json_option
def build(recipes: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Build RECIPE (recipe.yaml), a shipped name, a path or a bundle, and verify the result. Run it again to resume.

    Several recipes are built in the order of their needs, and a torch that they share is built once.
    """
    with show_progress() as listener:
        result = api.build(*(recipes or ["recipe.yaml"]), on_event=listener, **flags)
    if as_json:
        print_json(result.to_json())
        return
    for item in result.artifacts:
        echo(f"{item.path}\n  {item.kind}, {item.path.stat().st_size / 1e6:.1f} MB, sha256 {item.sha256}")
    for manifest in result.manifests:
        echo(f"{manifest}\n  manifest")
    if not result.manifests:
        echo(
            f"Stopped after {flags['until']}. The work is in {', '.join(map(str, result.workspaces.values()))}"
        )


@click.command("bundle")
@recipe_options
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default=".",
    help="The file to write, or a folder that exists. Default: RECIPE.torchkiln-bundle.zip, here.",
)
@click.option(
    "--include",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A file or folder that the recipe's tests read without naming it. Repeatable.",
)
@offline_option
@locked_option
@json_option
def bundle(recipe: str, as_json: bool, **flags: Any) -> None:
    """Pack every input of RECIPE into one file. `torchkiln build FILE` then needs no network."""
    with show_progress() as listener:
        result = api.bundle(recipe, on_event=listener, **flags)
    if as_json:
        print_json(result.to_json())
    else:
        echo(f"{result.path}\n  bundle, {result.size / 1e6:.1f} MB, sha256 {result.sha256}")


@click.command("rebuild")
@click.argument("manifest", type=click.Path(path_type=Path))
@selection_options
@click.option("--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Compilers at once.")
@click.option("--offline", is_flag=True, help="Use only the sources and packages in the cache.")
@click.option("--warm", is_flag=True, help="Take objects from the compiler cache: quick, but it trusts them.")
@json_option
def rebuild(manifest: Path, as_json: bool, **flags: Any) -> int:
    """Build again from MANIFEST, and compare the bytes. Exits 4 on a difference.

    --set says where a source is now, as in source.git=URL. Nothing is delivered or overwritten.
    """
    with show_progress() as listener:
        results = api.rebuild(manifest, on_event=listener, **flags)
    report = "\n".join(line for result in results for line in _describe_rebuild(result))
    kept = [str(result.kept) for result in results if not result.is_same]
    document: dict[str, object] = {"identical": not kept, "builds": [result.to_json() for result in results]}
    if kept:
        hint = f"The new artifacts are in {', '.join(kept)}; diffoscope shows how two files differ."
        echo(f"error: the rebuild differs\n{report}\nhint: {hint}", err=True)
        document["error"] = {"code": api.MismatchError.exit_code, "message": report, "hint": hint}
    if as_json:
        print_json(document)
    elif not kept:
        echo(report)
    return api.MismatchError.exit_code if kept else 0


def _describe_rebuild(result: api.RebuildResult) -> Iterator[str]:
    for item in result.artifacts:
        if item.is_same:
            yield f"{item.name}: identical, sha256 {item.expected}"
        elif item.found is None:
            yield f"{item.name}: the rebuild made no file of this name"
        else:
            yield f"{item.name}: sha256 was {item.expected}, is {item.found}"
            yield from _list_some("differs", item.files)
    if not result.is_same and not result.inputs:
        yield "  no recorded input changed: the build reads something else, such as the clock, a path or a host file"
    yield from _list_some("changed input", result.inputs)


def _list_some(label: str, items: list[str]) -> Iterator[str]:
    yield from (f"  {label}: {item}" for item in items[:_MAX_SHOWN])
    if len(items) > _MAX_SHOWN:
        yield f"  and {len(items) - _MAX_SHOWN} more; --json lists them all"


@click.command("worker")
@recipe_options
@click.option("--listen", required=True, metavar="ADDRESS[:PORT]", help="The one address to listen on.")
@click.option(
    "--allow",
    required=True,
    multiple=True,
    metavar="NETWORK",
    help="A client's address, or a range. Repeatable. Whoever is allowed can run code here.",
)
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1),
    metavar="N",
    help="Compilers at once. Default: what the cores and the memory allow.",
)
@offline_option
@locked_option
def worker(recipe: str, **flags: Any) -> None:
    """Install the toolchain of RECIPE, and compile for other machines until interrupted.

    A client names its workers in TORCHKILN_WORKERS.
    """
    api.worker(recipe, on_event=print_notices(), **flags)
