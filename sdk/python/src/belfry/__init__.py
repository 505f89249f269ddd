"""The Python SDK for Belfry, a self-hosted scheduler. The types of requests and answers are in `belfry.models`."""

from ._client import Client
from ._errors import (
    APIError,
    BelfryError,
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    RateLimitedError,
    SignatureError,
    UnauthenticatedError,
    UnavailableError,
    UnreachableError,
)
from ._monitor import Monitor
from ._transport import Upload
from ._webhook import Webhook, WebhookData, WebhookOutput, verify_webhook

__all__ = [
    "APIError",
    "BelfryError",
    "Client",
    "ConflictError",
    "ForbiddenError",
    "InvalidInputError",
    "Monitor",
    "NotFoundError",
    "RateLimitedError",
    "SignatureError",
    "UnauthenticatedError",
    "UnavailableError",
    "UnreachableError",
    "Upload",
    "Webhook",
    "WebhookData",
    "WebhookOutput",
    "verify_webhook",
]
