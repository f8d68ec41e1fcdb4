"""Adding a project's variables to an environment."""

import pytest

from torchkiln.engine.environment import overlaid

LOADER = "LD_LIBRARY_PATH"


@pytest.mark.parametrize(
    ("own", "added", "expected"),
    [
        ({LOADER: "/driver"}, {LOADER: "/torch"}, "/torch:/driver"),
        ({LOADER: "/driver"}, {}, "/driver"),
        ({}, {LOADER: "/torch"}, "/torch"),
        # To the loader, an empty entry is the current folder.
        ({LOADER: ""}, {LOADER: "/torch"}, "/torch"),
        ({LOADER: "/driver"}, {LOADER: ""}, "/driver"),
    ],
)
def test_a_loader_path_goes_first_and_any_other_variable_replaces(own, added, expected):
    assert overlaid(own | {"A": "old"}, added | {"A": "new"}, LOADER) == {LOADER: expected, "A": "new"}
