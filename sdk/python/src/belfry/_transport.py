"""How a call becomes an HTTP request."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, Self, TypeAlias, TypeVar
from urllib.parse import quote

import httpx

from ._errors import UnreachableError, refusal

Upload: TypeAlias = bytes | IO[bytes] | tuple[str, bytes | IO[bytes]]
"""A file's content, or its name and its content."""

Page = TypeVar("Page", bound=Mapping[str, Any])


def _hide_trigger_secret(record: logging.LogRecord) -> bool:
    """httpx logs each URL, and a trigger's is a secret."""
    message, found = re.subn(r"(?<=/api/triggers/)[^\s?]+", "***", record.getMessage())
    if found:
        record.msg, record.args = message, ()
    return True


logging.getLogger("httpx").addFilter(_hide_trigger_secret)


class Transport:
    def __init__(self, url: str, token: str | None = None, *, team: str | None = None, timeout: float = 70, **options: Any) -> None:
        """Makes a client for the api at `url`. With `team`, which is an ID, calls are about that team's things.

        `timeout` is how many seconds of silence end a call. Other options, such as `verify`, go to `httpx.Client`.
        """
        if httpx.URL(url).scheme not in ("http", "https"):
            raise ValueError("the URL must start with http:// or https://")
        self._http = httpx.Client(base_url=url, timeout=timeout, **options)
        if token:
            self._http.headers["Authorization"] = f"Bearer {token.strip()}"
        if team:
            self._http.headers["Belfry-Team"] = team

    def close(self) -> None:
        """Closes the client's connections."""
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(
        self,
        method: str,
        path: Sequence[str | int],
        *,
        body: object = None,
        query: Mapping[str, object] | None = None,
        form: Mapping[str, object] | None = None,
        idempotency_key: str | None = None,
        timeout: float | None = None,
    ) -> httpx.Response:
        with reaching():
            answer = self._http.request(
                method,
                join(path),
                params={name: _text(value) for name, value in (query or {}).items() if value is not None},
                json=body,
                files=list(_parts(form)) if form else None,
                headers={"Idempotency-Key": idempotency_key} if idempotency_key else None,
                timeout=self._http.timeout if timeout is None else timeout,
            )
        if not answer.is_success:
            raise refusal(answer)
        return answer


@contextmanager
def reaching() -> Iterator[None]:
    """Raises UnreachableError in place of the errors of a connection."""
    try:
        yield
    except httpx.TransportError as error:
        raise UnreachableError(f"no answer from Belfry: {error}") from error


def join(path: Sequence[str | int]) -> str:
    for segment in path:
        # Such a path would be that of another route, such as a team's in place of its member's.
        if segment in ("", ".", ".."):
            raise ValueError(f"{segment!r} is not an ID or a name")
    return "/" + "/".join(quote(str(segment), safe="") for segment in path)


def pages(cursor: str | None, fetch: Callable[[str | None], Page]) -> Iterator[Page]:
    while True:
        page = fetch(cursor)
        yield page
        if not (cursor := page.get("next_cursor")):
            return


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _parts(form: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in form.items():
        if isinstance(value, Mapping):
            yield name, (name, json.dumps(value).encode(), "application/json")
        elif value is not None:
            yield from ((name, file) for file in (value if isinstance(value, list) else [value]))
