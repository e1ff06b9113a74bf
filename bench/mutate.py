#!/usr/bin/env python3
"""Usage: mutate.py SEED FOLDER SOURCE...

Writes FOLDER/NAME.RULE-N.c for every place in each source at which a rule applies. The seed only
chooses amounts. The rules take one statement to a line, as clang-format leaves the test objects.
Whether a mutant is harmful is not decided here, and some will not compile.
"""

import random
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

Lines = list[str]
Rule = Callable[[Lines, random.Random], Iterator[Lines]]

DECLARATION = re.compile(r"\s+(?:struct \w+|__u\d+|long|int|bool) \*?(\w+)(?: =.*)?;")
FUNCTION = re.compile(r"(?:STEP|static __always_inline) (\w+ \*?(\w+)\(.*)")
MAP = re.compile(r"DEFINE_MAP\((\w+), (\w+),")
# A loader finds these by name, so another name is another interface.
LAYOUT_NAMES = re.compile(r"processes|cpu_|cache_miss")


def replaced(lines: Lines, index: int, *new: str) -> Lines:
    return lines[:index] + list(new) + lines[index + 1 :]


def in_functions(lines: Lines) -> Iterator[int]:
    """The lines of function bodies that are compiled when no macro is set."""
    in_body = in_macro = False
    for index, line in enumerate(lines):
        in_macro = line.startswith("#ifdef") or (in_macro and not line.startswith(("#else", "#endif")))
        in_body = line == "{" or (in_body and line != "}")
        if in_body and not in_macro and line != "{" and "/*" not in line:
            yield index


def statements(lines: Lines) -> Iterator[int]:
    return (index for index in in_functions(lines) if lines[index].endswith(";"))


def work_added(lines: Lines, chance: random.Random) -> Iterator[Lines]:
    for index in statements(lines):
        for most in (10, 100):
            work = f"spend({chance.randint(most // 3, most)}); {lines[index]}"
            yield replaced(lines, index, work if DECLARATION.match(lines[index]) else f"{{ {work} }}")


def statement_dropped(lines: Lines, _: random.Random) -> Iterator[Lines]:
    for index in statements(lines):
        if not DECLARATION.match(lines[index]):
            yield replaced(lines, index, ";")


def id_swapped(lines: Lines, _: random.Random) -> Iterator[Lines]:
    others = {"prev->": "next->", "next->": "prev->", "->pid": "->tgid", "->tgid": "->pid"}
    for index in in_functions(lines):
        for old, new in others.items():
            for found in re.finditer(old, lines[index]):
                yield replaced(lines, index, lines[index][: found.start()] + new + lines[index][found.end() :])


def map_shrunk(lines: Lines, chance: random.Random) -> Iterator[Lines]:
    for index, line in enumerate(lines):
        found = MAP.match(line)
        if found and "HASH" in found[2]:
            for most in (2, 16, 128):
                yield replaced(lines, index, re.sub(r"\w+\);$", f"{chance.randint(most // 2, most)});", line))


def renamed(lines: Lines, _: random.Random) -> Iterator[Lines]:
    names = {found[2] for line in lines if (found := FUNCTION.match(line))}
    names |= {found[1] for line in lines if (found := MAP.match(line))}
    names |= {found[1] for index in statements(lines) if (found := DECLARATION.match(lines[index]))}
    for name in sorted(names):
        if not LAYOUT_NAMES.match(name):
            yield [re.sub(rf"(?<![.>])\b{name}\b", f"{name}_2", line) for line in lines]


def reordered(lines: Lines, _: random.Random) -> Iterator[Lines]:
    """Two maps, members or declarations change places, unless the second needs the first."""
    for index, (first, second) in enumerate(zip(lines, lines[1:])):
        for kind in (MAP, DECLARATION):
            found = kind.match(first)
            if found and kind.match(second) and not re.search(rf"\b{found[1]}\b", second):
                yield lines[:index] + [second, first] + lines[index + 2 :]


def function_split(lines: Lines, _: random.Random) -> Iterator[Lines]:
    for index, line in enumerate(lines):
        if found := FUNCTION.match(line):
            yield replaced(lines, index, f"static __attribute__((noinline)) {found[1]}")


RULES: list[Rule] = [work_added, statement_dropped, id_swapped, map_shrunk, renamed, reordered, function_split]


def main(seed: str, folder: str, *sources: str) -> None:
    chance = random.Random(int(seed))
    for source in map(Path, sources):
        lines = ['#include "steps.h"', *source.read_text().splitlines()]
        for rule in RULES:
            for number, mutant in enumerate(rule(lines, chance)):
                Path(folder, f"{source.stem}.{rule.__name__}-{number}.c").write_text("\n".join(mutant) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
