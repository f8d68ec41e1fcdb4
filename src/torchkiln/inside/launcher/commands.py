"""Reads compile commands, and the make rules that compilers write."""

from __future__ import annotations

import os
import re

_PER_FILE = ("-o", "-c", "-MF", "-MT", "-MQ")


def value_of(command: list[str], flag: str) -> str | None:
    return command[command.index(flag) + 1] if flag in command[:-1] else None


def is_c_or_cxx(command: list[str]) -> bool:
    """Whether gcc or clang compiles a C or C++ file."""
    return command[-1].endswith((".c", ".cc", ".cpp", ".cxx")) and "nvcc" not in command[0].rpartition("/")[2]


def shared_flags(command: list[str]) -> list[str]:
    """The command without what names one source file or its outputs."""
    kept = []
    words = iter(command)
    for word in words:
        if word == "-c":
            continue
        if word in _PER_FILE:
            next(words, None)
        elif word not in ("-MD", "-MMD"):
            kept.append(word)
    return kept[:-1]


def with_relative_paths(command: list[str], root: str) -> list[str]:
    """Spells the source and the include folders under `root` from the working folder, as ccache does."""

    def relative(word: str) -> str:
        flag = "-I" if word.startswith("-I") else ""
        path = word[len(flag) :]
        return flag + os.path.relpath(path) if path.startswith(f"{root}/") else word

    return [command[0], *map(relative, command[1:])]


def prerequisites(rule: str) -> list[str]:
    """The files after the colon of a make rule."""
    text = rule.replace("\\\n", " ").partition(": ")[2]
    if "\\" not in text and "$" not in text:
        return text.split()
    words = re.findall(r"(?:\\.|[^\s\\])+", text)
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def make_rule(target: str, paths: list[str]) -> str:
    escaped = (path.replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$") for path in paths)
    return f"{target}: " + " \\\n  ".join(escaped) + "\n"
