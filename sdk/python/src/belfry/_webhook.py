"""Reading what a webhook channel sends."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict, cast

import standardwebhooks

from ._errors import SignatureError


class WebhookOutput(TypedDict):
    path: str
    size: int
    url: NotRequired[str]


class WebhookData(TypedDict):
    title: str
    detail: str
    task_id: NotRequired[str]
    task_name: NotRequired[str]
    run_id: NotRequired[str]
    team_id: NotRequired[str]
    url: NotRequired[str]
    outputs: NotRequired[list[WebhookOutput]]


class Webhook(TypedDict):
    """A message to a webhook channel. Its type is `task.` and a topic, such as `task.failure`."""

    type: str
    timestamp: str
    data: WebhookData


def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> Webhook:
    """Returns the message, or raises SignatureError. `body` must be exactly as it was received."""
    try:
        return cast("Webhook", standardwebhooks.Webhook(secret).verify(body, dict(headers.items())))
    except standardwebhooks.WebhookVerificationError as error:
        raise SignatureError(str(error)) from error
