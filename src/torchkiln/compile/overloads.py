"""Finds where the order of two headers decides which function of `std` is called.

A call such as `std::floor(x)` chooses among the overloads that were declared above it, even in a template. PyTorch
adds some for its own number types, so a header that moves past them computes in another precision, with no error.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_OPENING = re.compile(r"\bnamespace\s+std\s*\{")
_BRACE = re.compile(r"[{}]")
_DECLARED = re.compile(r"(\w+)\s*\(|\busing\s+[\w:]*::(\w+)\s*;")
_CALL = re.compile(r"std::(\w+)\s*\(")
_INCLUDE = re.compile(r"""#[ \t]*include[ \t]*[<"](?:\.*/)*([^">\n]+)""")
# An overload of one of these does what the standard's does, or serves a type that the standard's refuses.
_HARMLESS = frozenset({"swap", "to_string"})


@dataclass(frozen=True)
class StdUse:
    """The functions of `std` that a header adds and calls, and the headers that it includes, as it spells them."""

    adds: frozenset[str]
    calls: frozenset[str]
    includes: frozenset[str]


def read_std_use(code: str) -> StdUse:
    return StdUse(_added(code), frozenset(_CALL.findall(code)), frozenset(_INCLUDE.findall(code)))


def _added(code: str) -> frozenset[str]:
    """The functions that `namespace std` blocks declare or import. Members and bodies are passed over."""
    names: set[str] = set()
    for opening in _OPENING.finditer(code):
        depth, start = 1, opening.end()
        for brace in _BRACE.finditer(code, start):
            if depth == 1:
                names.update(map("".join, _DECLARED.findall(code[start : brace.start()])))
            depth, start = depth + (1 if brace[0] == "{" else -1), brace.end()
            if depth == 0:
                break
    return frozenset(names) - _HARMLESS


class Overloads:
    def __init__(self, headers: Mapping[str, StdUse]) -> None:
        """`headers` are the project's own, by path."""
        self._headers = headers
        self._by_name: dict[str, list[str]] = defaultdict(list)
        callers: dict[str, set[str]] = defaultdict(set)
        for path, use in headers.items():
            self._by_name[path.rpartition("/")[2]].append(path)
            for name in use.calls:
                callers[name].add(path)
        self._callers = {
            path: {caller for name in use.adds for caller in callers[name]}
            for path, use in headers.items()
            if use.adds
        }
        self._reached: dict[str, set[str]] = {}

    def differ(self, plain: Sequence[str], first: Sequence[str]) -> bool:
        """Whether a call could see other overloads if the headers `first` were read before the rest of `plain`."""
        before = {path: at for at, path in enumerate(plain)}
        after = {path: at for at, path in enumerate(dict.fromkeys([*first, *plain]))}
        return any(
            (before[caller] < before[adder]) != (after[caller] < after[adder])
            # Where one includes the other, that fixes the order of their text, whichever is opened first.
            and adder not in self._reach(caller)
            and caller not in self._reach(adder)
            for adder in self._callers.keys() & before.keys()
            for caller in self._callers[adder] & before.keys()
        )

    def _reach(self, start: str) -> set[str]:
        if start not in self._reached:
            reached, waiting = {start}, [start]
            while waiting:
                for name in self._headers[waiting.pop()].includes:
                    for path in self._by_name[name.rpartition("/")[2]]:
                        if path not in reached and path.endswith(f"/{name}"):
                            reached.add(path)
                            waiting.append(path)
            self._reached[start] = reached
        return self._reached[start]
