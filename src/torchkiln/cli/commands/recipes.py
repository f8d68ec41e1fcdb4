"""Commands for writing recipes: `list`, `init`, `schema`, `plan` and `lock`."""

from __future__ import annotations

import math
import textwrap
from pathlib import Path
from typing import Any

import click

from torchkiln import api
from torchkiln.cli.options import (
    json_option,
    selection_options,
)
from torchkiln.cli.output import echo, print_json, show_progress
from torchkiln.core.units import format_size


@click.command("list")
@json_option
def list_recipes(as_json: bool) -> None:
    """Name the shipped recipes."""
    recipes = api.list_recipes()
    if as_json:
        print_json([{"name": name, "description": description} for name, description in recipes.items()])
        return
    for name, description in recipes.items():
        echo(f"{name:<{max(map(len, recipes))}}  {description}")


@click.command("init")
@click.argument("name", metavar="[PATH]", default="recipe.yaml", type=click.Path())
@click.option(
    "--from", "base", metavar="RECIPE", help="The recipe to extend. Default: the one that suits this host."
)
@click.option(
    "--for",
    "consumer",
    metavar="CRATE",
    help="Build the libtorch that a Rust project needs: tch==VERSION, or the path of a Cargo.lock.",
)
@click.option(
    "--gpu",
    "gpus",
    metavar="CARD",
    multiple=True,
    help='Build for this card, such as "Tesla K80" or 8.6. Repeatable. Default: those of this machine.',
)
@click.option(
    "--like",
    metavar="ARTIFACT",
    type=click.Path(path_type=Path),
    help="Build what this torch wheel or libtorch holds: its version, features, BLAS, CUDA and GPUs.",
)
@click.option(
    "--extension",
    metavar="PACKAGE",
    help="Build this package against --torch: a name such as flash-attn==2.7.4.post1, a folder, or a git URL.",
)
@click.option(
    "--torch", metavar="TORCH", help="A Python that has a torch, an official version, a wheel, or a recipe."
)
@json_option
def init(
    name: str,
    base: str | None,
    consumer: str | None,
    gpus: tuple[str, ...],
    like: Path | None,
    extension: str | None,
    torch: str | None,
    as_json: bool,
) -> None:
    """Write a recipe to start from, at PATH (recipe.yaml). An existing file is never overwritten.

    A shipped recipe's name in place of PATH is the same as --from.
    """
    path = Path(name)
    if not path.suffix and name in api.list_recipes():
        if base not in (None, name):
            raise click.UsageError(f"{name} and --from {base} both name the recipe to extend")
        path, base = Path("recipe.yaml"), name
    crate = None
    if extension is not None or torch is not None:
        if not (extension and torch) or base or consumer or like:
            raise click.UsageError("--extension and --torch need each other, and only --gpu can go with them")
        api.init_extension(path, extension, torch, gpus=gpus)
    elif like is None:
        crate = api.init(path, base=base, consumer=consumer, gpus=gpus)
    elif consumer or gpus:
        raise api.InputError(
            "--like cannot be combined with --for or --gpu",
            "Write a recipe with --like first, and give that to the other with --from.",
        )
    elif note := api.init_like(path, like, base=base):
        echo(f"note: {note}", err=True)
    if as_json:
        print_json({"recipe": str(path.absolute())})
    else:
        purpose = f": libtorch {crate.libtorch}, for tch {crate.version}" if crate else ""
        echo(f"Wrote {path}{purpose}. Next: torchkiln plan {path}")


@click.command("schema")
@click.option("--markdown", is_flag=True, help="Print the reference page instead.")
@json_option
def schema(markdown: bool, as_json: bool) -> None:
    """Print the JSON schema of recipes, for an editor."""
    if markdown and not as_json:
        click.echo(api.reference_page(), nl=False)
    else:
        print_json(api.json_schema())


@click.command("plan")
@click.argument("recipe", default="recipe.yaml")
@selection_options
@json_option
def plan(recipe: str, as_json: bool, **flags: Any) -> None:
    """Resolve RECIPE (recipe.yaml) and show what would be built. Works offline, on any host."""
    from torchkiln.plan.notes import notes_on

    resolved = api.plan(recipe, **flags)
    for note in dict.fromkeys(note for build in resolved.builds for note in notes_on(build)):
        echo(f"note: {note}", err=True)
    if as_json:
        print_json(resolved.to_json())
        return
    for build, cost in zip(resolved.builds, api.forecasts(resolved), strict=True):
        echo(build.name)
        rows = build.to_json() | {"first build": cost and _describe_cost(cost)}
        indent = " " * (max(map(len, rows)) + 4)
        for key, value in rows.items():
            label = f"  {key}".ljust(len(indent))
            if key == "lacks" and value:
                echo(f"{label}{_format_value(value)} (the official wheel has these)")
            elif text := _format_value(value):
                echo(
                    textwrap.fill(
                        text,
                        110,
                        initial_indent=label,
                        subsequent_indent=indent,
                        break_on_hyphens=False,
                        break_long_words=False,
                    )
                )


def _describe_cost(cost: api.Forecast) -> str:
    room = f"{format_size(cost.disk)} of disk and {format_size(cost.memory)} of memory"
    room += f", with {cost.jobs} job{'s' if cost.jobs > 1 else ''} on this host"
    if cost.seconds is None:
        return f"up to {room}"
    minutes = 5 * math.ceil(cost.seconds / 300)
    time = f"{minutes // 60} h {minutes % 60} min".removeprefix("0 h ").removesuffix(" 0 min")
    bound = "over" if "CUDA" in cost.unmeasured else "about"
    text = f"{bound} {time}, {room}, if its cores are as fast as those that built {cost.basis}"
    return f"{text}. That build differs in {', '.join(cost.unmeasured)}" if cost.unmeasured else text


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(item["at"] if isinstance(item, dict) else _format_value(item) for item in value)
    if isinstance(value, dict):
        return "  ".join(f"{key}={text}" for key, item in value.items() if (text := _format_value(item)))
    return "" if value is None else str(value)


@click.command("lock")
@click.argument("recipe", default="recipe.yaml")
@selection_options
@click.option(
    "--update",
    multiple=True,
    type=click.Choice(["source", "toolchain"]),
    help="Resolve this part again. Repeatable.",
)
@json_option
def lock(recipe: str, as_json: bool, **flags: Any) -> None:
    """Pin the commit, downloads and toolchain of RECIPE (recipe.yaml) in a lock beside it. Existing pins stay."""
    with show_progress() as listener:
        result = api.lock(recipe, on_event=listener, **flags)
    if as_json:
        print_json(result.to_json())
    else:
        packages = sum(len(environment.packages) for environment in result.environments)
        echo(f"{result.path}: {len(result.sources)} source(s), {packages} package(s)")
