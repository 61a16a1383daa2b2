"""Exceptions of any provider and any cloud's SDK, as the error kinds of the protocol.

No SDK is imported for this: their exceptions are recognised by name and by shape.
"""

from __future__ import annotations

import enum
import functools
import json
import re
import sys
import traceback
from collections.abc import Iterator
from typing import Any


class Kind(enum.Enum):
    OUTCOME_UNKNOWN = enum.auto()
    NO_CAPACITY = enum.auto()
    QUOTA = enum.auto()
    TRANSIENT = enum.auto()
    INVALID_CONFIG = enum.auto()
    DENIED = enum.auto()


class ProviderError(Exception):
    def __init__(self, kind: Kind, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    def encode(self) -> dict[str, str]:
        return {"kind": self.kind.name, "message": str(self)}


# Tried in order on an exception's class and text, with everything but letters removed.
_PHRASES = (
    (Kind.TRANSIENT, "ratelimit|requestlimitexceeded|throttl|toomanyrequests|perminute"),
    # Aliyun refuses, with 403, to remove a machine until it has started.
    (Kind.TRANSIENT, "incorrectinstancestatus"),
    # Google refuses, with 400, to change a machine that is stopping or being deleted.
    (Kind.TRANSIENT, "resourcenotready"),
    (Kind.QUOTA, "quota|limitexceeded|countexceeded"),
    (
        Kind.NO_CAPACITY,
        "insufficient[a-z]{0,20}capacity|no(more)?capacity|outofcapacity|poolexhausted|stockout"
        "|nostock|soldout|allocationfailed|skunotavailable|maxpricetoolow|unfulfillablecapacity",
    ),
    (
        Kind.DENIED,
        "unauthori[sz]ed|notauthori[sz]ed|accessdenied|permissiondenied|authfailure|forbidden"
        "|authorizationfailed|authenticationerror|credentialserror|refresherror|expiredtoken",
    ),
    (Kind.TRANSIENT, "connectionrefused|endpointconnectionerror|servernotfounderror|gaierror"),
    (Kind.OUTCOME_UNKNOWN, "timeout|timedout|internalerror|serviceunavailable"),
    (Kind.INVALID_CONFIG, "invalid|malformed|paramvalidationerror|missingparameter|unsupported"),
)

_HTTP_STATUSES = {
    400: Kind.INVALID_CONFIG,
    401: Kind.DENIED,
    403: Kind.DENIED,
    404: Kind.INVALID_CONFIG,
    429: Kind.TRANSIENT,
}

# What providers raise on a key that is missing or wrong.
_CONFIG_ERRORS = (AssertionError, FileNotFoundError, ImportError, KeyError, TypeError, ValueError)


def classify(error: BaseException) -> ProviderError:
    """Judges by the outermost exception that says anything, since Ray wraps those of the SDKs."""
    if isinstance(error, ProviderError):
        return error
    for cause in _causes(error):
        if kind := _kind_of(cause):
            return ProviderError(kind, _describe(cause))
    _log_once("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    kind = Kind.INVALID_CONFIG if isinstance(error, _CONFIG_ERRORS) else Kind.OUTCOME_UNKNOWN
    return ProviderError(kind, _describe(error))


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        cause = cause.__cause__ or cause.__context__


def _kind_of(error: BaseException) -> Kind | None:
    # Its text is a key, which may be any word. A response that cannot be parsed says nothing.
    if isinstance(error, KeyError):
        return None
    if type(error).__name__ == "JSONDecodeError":
        return Kind.OUTCOME_UNKNOWN
    status = _http_status(error)
    details = [_google_error(error).get(key, "") for key in ("errors", "details")]
    letters = re.sub("[^a-z]", "", f"{_describe(error)}{details}".lower())
    for kind, phrases in _PHRASES:
        if re.search(phrases, letters):
            # Clouds also give a 5xx status to these two, which are plain refusals.
            is_certain = status < 500 or kind in (Kind.NO_CAPACITY, Kind.TRANSIENT)
            return kind if is_certain else Kind.OUTCOME_UNKNOWN
    if status:
        return _HTTP_STATUSES.get(status, Kind.OUTCOME_UNKNOWN)
    # Ray's way to say that the cloud refused a launch, whatever the reason.
    return Kind.NO_CAPACITY if type(error).__name__ == "NodeLaunchException" else None


def _http_status(error: BaseException) -> int:
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    else:
        # Version 1 of Google's client, which Ray installs on a head, has it only in `resp`.
        holder = getattr(error, "resp", error)
        names = ("status_code", "status", "http_status")
        status = next(filter(None, (getattr(holder, name, None) for name in names)), None)
    return status if isinstance(status, int) else 0


def _describe(error: BaseException) -> str:
    name = type(error).__name__
    # Google's text quotes the URL, whose project and cluster names could pass for a phrase.
    if name == "HttpError" and hasattr(error, "resp"):
        return f"{name}: {_google_error(error).get('message') or error.resp.reason}"
    return str(error) if name == "Exception" else f"{name}: {error}"


def _google_error(error: Any) -> dict[str, Any]:
    """The `error` in the body of an HttpError. Versions of the client keep different parts."""
    try:
        return dict(json.loads(error.content)["error"])
    except (AttributeError, LookupError, TypeError, ValueError):
        return {}


@functools.lru_cache(maxsize=64)
def _log_once(text: str) -> None:
    print(text, end="", file=sys.stderr)
