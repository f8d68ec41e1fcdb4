"""Cross-compiling: a build whose tools run on another platform than its result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from torchkiln.core.platforms import Platform
from torchkiln.plan.fixes import Fix, refusal
from torchkiln.plan.recipe.load import RecipeFile
from torchkiln.plan.recipe.model import MANYLINUX, Recipe
from torchkiln.plan.recipe.substitutes import Substitute, package_name

# Each platform that can be cross-compiled, and where.
BUILD_PLATFORMS = {"linux-aarch64": "linux-x86_64"}
_LOAD_ON_DEBIAN_12 = [one for one in MANYLINUX if one <= "2_36"]


def is_cross(file: RecipeFile, recipe: Recipe, platform: Platform, host: frozenset[str]) -> bool:
    """Whether the recipe asks for a cross build. Raises an InputError for one that cannot work."""
    asked = recipe.build_platform or platform.name
    if asked == platform.name:
        if recipe.toolchain.substitutes:
            message = "toolchain.substitutes is only for cross-compiling"
            raise refusal(
                file.origin("toolchain", "substitutes"), message, Fix({"toolchain.substitutes": "null"})
            )
        return False
    origin, native = file.origin("build_platform"), Fix({"build_platform": "null"})
    if BUILD_PLATFORMS.get(platform.name) != asked:
        raise refusal(origin, f"{asked} cannot cross-compile for {platform.name}", native)
    if recipe.cuda:
        raise refusal(origin, "CUDA cannot be cross-compiled", native)
    if recipe.package.manylinux not in (None, *_LOAD_ON_DEBIAN_12):
        message = f"verify runs a cross build on Debian 12, for which manylinux {recipe.package.manylinux} is too new"
        raise refusal(origin, message, Fix({"package.manylinux": f'"{_LOAD_ON_DEBIAN_12[-1]}"'}), native)
    if from_host := sorted(host - {"cmake", "cuda"}):
        message = f"a cross build cannot use the host's {' or '.join(from_host)}"
        raise refusal(origin, message, native, advice="Or drop `host` from `toolchain`.")
    return True


def with_substitutes(specs: Iterable[str], substitutes: Sequence[Substitute]) -> tuple[str, ...]:
    """Replace the specs of each package that has a substitute, and add what the substitute depends on."""
    replaced = {one.replaces: one.spec for one in reversed(substitutes)}
    wanted = list(specs)
    for spec in wanted:  # The list grows.
        needs = (need for one in substitutes if one.replaces == package_name(spec) for need in one.depends)
        wanted += [need for need in needs if need not in wanted]
    return tuple(sorted({replaced.get(package_name(spec), spec) for spec in wanted}))
