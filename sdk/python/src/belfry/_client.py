"""The client, and the calls of its that wait."""

import math
import time
from collections.abc import Iterator

from httpx_sse import EventSource, ServerSentEvent

from ._errors import RateLimitedError, UnavailableError, UnreachableError, interruption, refusal
from ._methods import Methods
from ._transport import join, reaching
from .models import Message, Run

_FINISHED = ("SUCCEEDED", "FAILED", "SKIPPED", "CANCELLED")
# Until the server has answered once, one of these is more likely a wrong address than an outage.
_PASSING = (UnreachableError, UnavailableError, RateLimitedError)
_FIRST_PAUSE = 0.025
_LONGEST_PAUSE = 1.0


class Client(Methods):
    """Calls one Belfry as one user. Threads may share it."""

    def wait_for_run(self, run_id: str, *, timeout: float | None = None) -> Run:
        """Returns the run once it has finished, whatever its status, or raises TimeoutError after `timeout` seconds.

        Once the server has answered, the wait outlasts an outage. A retry is a run of its own, and is not waited for.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        answered, pauses = False, _pauses()
        while True:
            # Even the last call gets long enough to be answered.
            allowed = min(max(deadline - time.monotonic(), _LONGEST_PAUSE), self._http.timeout.read or math.inf)
            try:
                run: Run = self._call("GET", ["api", "build", "runs", run_id], timeout=allowed).json()
                if run["status"] in _FINISHED:
                    return run
                answered = True
            except _PASSING:
                if not answered and time.monotonic() < deadline:
                    raise
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"run {run_id} has not finished after {timeout} seconds")
            time.sleep(min(next(pauses), left))

    def follow_transcript(self, session_id: str, *, after: int = 0) -> Iterator[Message]:
        """Yields a session's messages whose `seq` is past `after`, until no turn is under way. The assistant's text comes in pieces.

        Once the server has answered, it outlasts an outage, and neither loses nor repeats a message.
        """
        answered = False
        for pause in _pauses():
            try:
                for event in self._events(session_id, after):
                    answered = True
                    match event.event:
                        case "message":
                            message: Message = event.json()
                            after = message["seq"]
                            yield message
                        case "interrupted":
                            raise interruption(event.json())
                        case "end":
                            return
                raise UnreachableError("the stream was cut off")
            except _PASSING:
                if not answered:
                    raise
            time.sleep(pause)

    def _events(self, session_id: str, after: int) -> Iterator[ServerSentEvent]:
        path = join(["api", "build", "sessions", session_id, "scheduled-run-events"])
        with reaching(), self._http.stream("GET", path, params={"after": after}) as answer:
            if not answer.is_success:
                answer.read()
                raise refusal(answer)
            # After a comment, which keeps a quiet stream open, the parser makes up an event with no data.
            yield from (event for event in EventSource(answer).iter_sse() if event.data)


def _pauses() -> Iterator[float]:
    pause = _FIRST_PAUSE
    while True:
        yield pause
        pause = min(2 * pause, _LONGEST_PAUSE)
