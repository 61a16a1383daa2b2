"""Looks for the TPU pods of a cluster whose file has no TPU type, where Ray would not look.

Pods outlive their type. But most such clusters never had one, and must work without the TPU API.
"""

from __future__ import annotations

import re
from typing import Any, Callable

from .errors import ProviderError, classify

# On the head, from before the cluster's first pod.
HAD_PODS_TAG = "autoscaler-had-pods"


class TpuSearch:
    def __init__(self, make_provider: Callable[[], Any]) -> None:
        """`make_provider` gives a GCPNodeProvider that has a client for the TPU API."""
        self._make_provider = make_provider
        self._pods: Any = None
        self._was_answered = False
        self._was_refused = False

    def finds_pods(self, had_pods: bool) -> bool:
        """Raises if there may be some. `had_pods` is whether a listed node has HAD_PODS_TAG."""
        if self._was_refused and not had_pods:
            return False
        try:
            found = bool(self._list())
        except Exception as error:
            # A pod that was created since the last answer would have brought the tag.
            has_none = not had_pods and (self._was_answered or _is_refusal(error))
            if not has_none and not _is_api_disabled(error):
                failure = classify(error)
                raise ProviderError(failure.kind, f"cannot list TPU pods: {failure}") from error
            self._was_refused = _is_refusal(error)
            found = False
        self._was_answered = True
        return found

    def _list(self) -> Any:
        from ray.autoscaler._private.gcp.node import GCPNodeType

        if self._pods is None:
            self._pods = self._make_provider().resources[GCPNodeType.TPU]
        return self._pods.list_instances()


def _reply(error: Exception) -> tuple[int, bytes]:
    """The status and the body in an HttpError, of any version of Google's client."""
    return getattr(getattr(error, "resp", None), "status", 0), getattr(error, "content", b"")


def _is_api_disabled(error: Exception) -> bool:
    status, body = _reply(error)
    return status == 403 and bool(re.search(b"SERVICE_DISABLED|accessNotConfigured", body))


def _is_refusal(error: Exception) -> bool:
    """Whether asking again would not help: no right to the API, or no TPUs in the zone."""
    status, body = _reply(error)
    if status in (400, 403, 404):
        return not re.search(b"(?i)limit_?exceeded|quota_?exceeded", body)
    return type(error).__name__ == "UnknownApiNameOrVersion"
