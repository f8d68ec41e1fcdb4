"""`toolchain.substitutes`: Debian's binary packages in place of conda-forge's."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, Field

from torchkiln.core.frozen import Frozen
from torchkiln.plan.recipe.values import OneOrMany, Sha256, TreePath, matching

# The build string of a spec that the solver must take as installed.
SUBSTITUTED = "substituted"
_DEB = r"pool(/[\w+-][\w+.-]*)+_(?P<version>\d+(\.\d+)*)[\w+.~-]*_\w+\.deb"


def package_name(spec: str) -> str:
    return re.split(r"[^\w.-]", spec.strip().lower(), maxsplit=1)[0]


class Substitute(Frozen):
    """Files of a Debian package, which stand in for a conda-forge package in a cross build."""

    replaces: Annotated[str, AfterValidator(matching(r"[a-z0-9_][a-z0-9_.-]*", "a package", "openblas"))] = (
        Field(description="Name of the conda-forge package. Several substitutes may share one.")
    )
    deb: Annotated[
        str,
        AfterValidator(matching(_DEB, "a path on a mirror", "pool/main/s/sleef/libsleef3_3.5.1-3_arm64.deb")),
    ] = Field(description="Path of the binary package on a Debian mirror.")
    sha256: Sha256 = Field(description="Its hash.")
    files: dict[TreePath, TreePath] = Field(
        description="Each path in the environment, and the file or folder of the package that goes there."
    )
    depends: OneOrMany[str] = Field(
        (), description="The conda-forge packages that its files need. They are installed wherever it is."
    )

    @property
    def spec(self) -> str:
        found = re.fullmatch(_DEB, self.deb)
        assert found is not None
        return f"{self.replaces}={found['version']}={SUBSTITUTED}"

    @property
    def name_and_version(self) -> list[str]:
        return PurePosixPath(self.deb).name.split("_")[:2]
