"""Checks that includes follow the table in docs/architecture.md, and that no code outside a
provider's folder tests its name."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)
TABLE_ROW = re.compile(r"^\| `([a-z_/]+)` \|.*\| ([^|]*) \|$", re.MULTILINE)
DESCRIPTOR_NAME = re.compile(r'\.(?:type|alias) = "(\w+)"')

# The first part of a library's include paths, and its name in the table.
LIBRARIES = {
    "CLI": "CLI11",
    "curl": "libcurl",
    "google": "Protobuf",
    "grpcpp": "gRPC",
    "httplib.h": "cpp-httplib",
    "nlohmann": "nlohmann-json",
    "openssl": "OpenSSL",
    "prometheus": "prometheus-cpp",
    "proto": "Protobuf",
    "pugixml.hpp": "pugixml",
    "spdlog": "spdlog",
    "sqlite3.h": "SQLite",
    "yaml-cpp": "yaml-cpp",
}
# The simulator can replay the pure parts only as long as they use no I/O, clock or thread.
IMPURE = re.compile(r"(absl/time/clock|unistd|fcntl|sys/.*)\.h|c?stdio|.*stream|filesystem|thread")


def used_part(header: str) -> str | None:
    """The table's name for what an include uses. None for the standard library and Abseil."""
    first, _, rest = header.partition("/")
    if first in ("providers", "simulator"):
        return rest.partition("/")[0]
    return first if (ROOT / "src" / first).is_dir() else LIBRARIES.get(first)


def violations(folder: Path, allowed: set[str]) -> Iterator[str]:
    for file in sorted(folder.rglob("*")):
        if file.suffix not in (".c", ".cc", ".h"):
            continue
        for header in INCLUDE.findall(file.read_text()):
            part = used_part(header)
            is_impure = "pure" in allowed and IMPURE.fullmatch(header)
            if is_impure or not (part in (None, folder.name) or allowed & {part, "anything"}):
                yield f"{file.relative_to(ROOT)}: {header} is not allowed by docs/architecture.md"


def named_providers() -> Iterator[str]:
    owners = {
        name: descriptor.parent
        for descriptor in ROOT.glob("providers/*/descriptor.cc")
        for name in DESCRIPTOR_NAME.findall(descriptor.read_text())
    }
    for top in ("include", "src", "providers"):
        for file in sorted(ROOT.glob(f"{top}/**/*")):
            if file.suffix not in (".c", ".cc", ".h"):
                continue
            code = re.sub(r"^\s*//.*", "", file.read_text(), flags=re.MULTILINE)
            for name, owner in owners.items():
                if f'"{name}"' in code and owner not in file.parents:
                    yield f'{file.relative_to(ROOT)}: "{name}" is for {owner.name}/descriptor.cc'


def main() -> int:
    manual = (ROOT / "docs/architecture.md").read_text()
    first_table = manual[manual.index("| Place |") :].partition("\n\n")[0]
    table = {
        place: set(re.findall(r"[\w-]+", may_use))
        for place, may_use in TABLE_ROW.findall(first_table)
    }
    found = list(violations(ROOT / "include/autoscaler", set()))
    found += named_providers()
    folders = {*ROOT.glob("src/*/"), *ROOT.glob("src/simulator/*/"), *ROOT.glob("providers/*/")}
    for folder in sorted(folders - {ROOT / "src/simulator"}):
        place = str(folder.relative_to(ROOT))
        if place in table:
            found += violations(folder, table[place] | {"model"})
        else:
            found.append(f"{place} has no row in docs/architecture.md")
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
