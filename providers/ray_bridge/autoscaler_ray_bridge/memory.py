"""What bootstrap_config last changed in the cluster file.

Ray runs that method before every command, and it may create things. Commands that only read get
its results, such as the path of the SSH key, from here instead.
"""

from __future__ import annotations

import copy
import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .adapter import Config
from .files import load, save

# The keys that lead to a value, what it was (None if absent) and, unless it was removed, what it
# became.
Change = list[Any]


class Memory:
    def __init__(self, path: Path, config: Config) -> None:
        """Knows nothing unless the file was written for this `provider` section."""
        self._path = path
        stored = load(path)
        self._changes: list[Change] | None = None
        if stored.get("provider") == _digest(config):
            self._changes = stored["changes"] + stored.get("removals", [])

    @property
    def is_known(self) -> bool:
        return self._changes is not None

    def recall(self, tree: Config, at: tuple[str, ...] = ()) -> Config:
        """The part of a config that is at these keys, with the changes that still fit it."""
        tree = copy.deepcopy(tree)
        for keys, old, *new in self._changes or []:
            if len(keys) <= len(at) or tuple(keys[: len(at)]) != at:
                continue
            parent: Any = tree
            for key in keys[len(at) : -1]:
                parent = parent.get(key) if isinstance(parent, dict) else None
            if not isinstance(parent, dict) or parent.get(keys[-1]) != old:
                continue
            if new:
                parent[keys[-1]] = copy.deepcopy(new[0])
            else:
                parent.pop(keys[-1], None)
        return tree

    def record(self, config: Config, prepared: Config) -> None:
        self._changes = list(_differences([], config, prepared))
        # Apart, because the first release reads three parts from each of the changes.
        stored = {
            "changes": [change for change in self._changes if len(change) == 3],
            "removals": [change for change in self._changes if len(change) == 2],
        }
        try:
            save(self._path, {"provider": _digest(config), **stored})
        except OSError as error:
            # `down` goes on with the prepared config, whatever the state of the disk.
            print(f"warning: cannot write {self._path}: {error.strerror}", file=sys.stderr)


def _digest(config: Config) -> str:
    return hashlib.sha256(json.dumps(config["provider"], sort_keys=True).encode()).hexdigest()


def _differences(keys: list[str], old: Any, new: Any) -> Iterator[Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            yield from _differences([*keys, key], old.get(key), value)
        yield from ([[*keys, key], value] for key, value in old.items() if key not in new)
    elif old != new:
        yield [keys, old, new]
