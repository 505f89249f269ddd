"""What the SDK raises."""

from contextlib import suppress

import httpx

from .models import ErrorBody


class BelfryError(Exception):
    """The base of the SDK's own errors."""


class UnreachableError(BelfryError):
    """No whole answer came. The call may still have taken effect."""


class SignatureError(BelfryError):
    """A webhook is not signed with the channel's secret, or its time is more than five minutes off."""


class APIError(BelfryError):
    """An answer that is a refusal or a failure."""

    def __init__(self, status: int, body: ErrorBody, retry_after: int | None = None) -> None:
        super().__init__(status, body, retry_after)
        self.status = status
        self.code = body["error_code"]
        self.detail = body["detail"]
        self.field = body.get("field")
        self.reason = body.get("reason")
        self.tasks = body.get("tasks", [])
        self.other_tasks = body.get("other_tasks", 0)
        self.retry_after = retry_after

    def __str__(self) -> str:
        return self.detail


class InvalidInputError(APIError):
    """The request is not valid, or is too large. `field` says where, if one field is at fault."""


class UnauthenticatedError(APIError):
    """The token is missing, unknown, expired or revoked."""


class ForbiddenError(APIError):
    """A role, a scope or a switch forbids the call."""


class NotFoundError(APIError):
    """It does not exist, or is someone else's."""


class ConflictError(APIError):
    """A name is taken, an edit is stale, a run has ended, or the like."""


class RateLimitedError(APIError):
    """A rate or a quota is used up. `retry_after` is in seconds."""


class UnavailableError(APIError):
    """Belfry cannot answer for now."""


_BY_STATUS: dict[int, type[APIError]] = {
    400: InvalidInputError,
    401: UnauthenticatedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidInputError,
    422: InvalidInputError,
    429: RateLimitedError,
    502: UnavailableError,
    503: UnavailableError,
    504: UnavailableError,
}


def refusal(answer: httpx.Response) -> APIError:
    """Returns the error for an answer, which may be a proxy's and not Belfry's."""
    kind = _BY_STATUS.get(answer.status_code, APIError)
    body: ErrorBody = {
        "error_code": "UNAVAILABLE" if kind is UnavailableError else "INTERNAL",
        "detail": f"HTTP {answer.status_code}, from something other than Belfry's API",
    }
    with suppress(ValueError):
        match sent := answer.json():
            case {"error_code": str(), "detail": str()}:
                body = sent
    wait = answer.headers.get("Retry-After", "")
    return kind(answer.status_code, body, int(wait) if wait.isdecimal() else None)


def interruption(body: ErrorBody) -> APIError:
    """Returns the error that ended a stream, whose own status was 200."""
    statuses = {"UNAUTHENTICATED": 401, "FORBIDDEN": 403, "NOT_FOUND": 404, "RATE_LIMITED": 429, "UNAVAILABLE": 503, "TIMEOUT": 504}
    status = statuses.get(body["error_code"], 500)
    return _BY_STATUS.get(status, APIError)(status, body)
