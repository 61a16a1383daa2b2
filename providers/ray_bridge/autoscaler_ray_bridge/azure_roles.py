"""Keeps Ray's Azure setup from revoking the rights of a running head.

Each time, the setup deletes the role assignments of the cluster's managed identity and deploys one
anew. Only an assignment that is left from another identity has to go: Azure cannot update one.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def sparing_role_assignments() -> Iterator[None]:
    from ray.autoscaler._private._azure import config as setup

    make_client = setup.ResourceManagementClient
    setup.ResourceManagementClient = lambda *args, **kwargs: _Client(make_client(*args, **kwargs))
    try:
        yield
    finally:
        setup.ResourceManagementClient = make_client


class _Proxy:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class _Client(_Proxy):
    def __init__(self, real: Any) -> None:
        super().__init__(real)
        self.resources = _Resources(real.resources)


class _Resources(_Proxy):
    def __init__(self, real: Any) -> None:
        super().__init__(real)
        # The id and the API version with which the setup looked the identity up.
        self._identity: tuple[str, str] | None = None
        self._spared: set[str] = set()

    def get_by_id(self, resource_id: str, api_version: str) -> Any:
        from azure.core.exceptions import ResourceNotFoundError

        # The setup waits until an assignment that it has deleted is gone.
        if resource_id in self._spared:
            raise ResourceNotFoundError(resource_id)
        if "/userassignedidentities/" in resource_id.lower():
            self._identity = (resource_id, api_version)
        return self._real.get_by_id(resource_id, api_version)

    def begin_delete_by_id(self, resource_id: str, api_version: str) -> Any:
        if "/roleassignments/" in resource_id.lower():
            # Spared too if a lookup raises, which the setup logs and passes over.
            self._spared.add(resource_id)
            holder = self._principal(resource_id, api_version)
            if self._identity is None or holder == self._principal(*self._identity):
                return None
            self._spared.remove(resource_id)
        return self._real.begin_delete_by_id(resource_id, api_version)

    def _principal(self, resource_id: str, api_version: str) -> str | None:
        from azure.core.exceptions import ResourceNotFoundError

        try:
            return str(self._real.get_by_id(resource_id, api_version).properties["principalId"])
        except ResourceNotFoundError:
            return None
