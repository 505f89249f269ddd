"""Reporting a job to a monitor."""

import logging
import subprocess
import threading
import traceback
import urllib.request
import uuid
from types import TracebackType
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

_log = logging.getLogger("belfry")
_MAX_BODY_BYTES = 100_000


class Monitor:
    """Reports the start and the end of a `with` block to a monitor's ping URL. Make one for each run of the job.

    The block starts at once, and whatever it raises is raised on. A ping that fails is only logged, as a warning.
    After the block, each of the two pings is waited for at most `timeout` seconds, so that the process does not end before them.
    """

    def __init__(self, ping_url: str, *, timeout: float = 3) -> None:
        self._url = ping_url
        self._timeout = timeout

    def __enter__(self) -> None:
        self._run_id = uuid.uuid4()
        self._start = self._begin_ping("start", "")

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None) -> None:
        # A start that came second would begin another run.
        self._await(self._start)
        self._await(self._begin_ping(*_outcome(error)))

    def _begin_ping(self, signal: str, text: str) -> threading.Thread:
        thread = threading.Thread(target=self._ping, args=(signal, text, self._run_id), daemon=True)
        try:
            thread.start()
        except RuntimeError as error:  # As while the interpreter shuts down.
            _log.warning("the monitor's ping /%s failed: %s", signal, error)
        return thread

    def _await(self, ping: threading.Thread) -> None:
        if ping.is_alive():
            ping.join(self._timeout)

    def _ping(self, signal: str, text: str, run_id: uuid.UUID) -> None:
        # The URL is a secret. httpx would log it, and so would the text of some errors.
        try:
            base = urlsplit(self._url.strip())
            url = base._replace(path=f"{base.path.rstrip('/')}/{signal}", query=f"rid={run_id}").geturl()
            urllib.request.urlopen(url, text.encode(errors="replace")[:_MAX_BODY_BYTES], self._timeout).close()
        except HTTPError as error:
            _log.warning("the monitor's ping /%s failed: HTTP %d", signal, error.code)
            error.close()
        except Exception as error:
            _log.warning("the monitor's ping /%s failed: %s", signal, error.reason if isinstance(error, URLError) else type(error).__name__)


def _outcome(error: BaseException | None) -> tuple[str, str]:
    """Returns the signal and the text for the way in which a job ended."""
    match error:
        case None | SystemExit(code=None | 0):
            return "0", ""
        case SystemExit(code=int(code)) | subprocess.CalledProcessError(returncode=code) if 0 < code < 256:
            # The error's text would have the command's arguments, which may be secret.
            return f"{code:d}", ""
        case subprocess.SubprocessError():
            return "fail", type(error).__name__
    return "fail", "".join(traceback.format_exception_only(error))
