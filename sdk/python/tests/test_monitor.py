import os
import subprocess
import time
from contextlib import nullcontext

import pytest
from conftest import Receiver

from belfry import Client, Monitor, SignatureError, verify_webhook
from belfry.models import TaskFields

MONITOR: TaskFields = {"name": "Backup", "monitor": {}, "editor_mode": "advanced", "editor_payload": {"cron": "0 0 29 2 *"}}


@pytest.mark.parametrize(
    ("error", "status", "exit_code", "log"),
    [
        (None, "SUCCEEDED", 0, ""),
        (SystemExit(0), "SUCCEEDED", 0, ""),
        (SystemExit(3), "FAILED", 3, ""),
        (subprocess.CalledProcessError(4, ["login", "s3cret"]), "FAILED", 4, ""),
        (OSError("disk full"), "FAILED", None, "OSError: disk full\n"),
    ],
)
def test_a_job_is_reported(client: Client, error: BaseException | None, status: str, exit_code: int | None, log: str) -> None:
    task = client.create_task(MONITOR)
    with pytest.raises(type(error)) if error else nullcontext(), Monitor(task["ping_url"], timeout=60):
        if error:
            raise error
    [run] = client.all_task_runs(task["id"])
    assert run["status"] == status
    assert run["started_at"]
    if exit_code:
        assert run["result"]
        assert run["result"]["exit_code"] == exit_code
    assert "".join(chunk["text"] for chunk in client.get_run_log(run["id"])["items"]) == log


def test_a_job_does_not_wait_for_its_first_ping(receiver: Receiver, caplog: pytest.LogCaptureFixture) -> None:
    with Monitor(f"{receiver.url}/ping/s3cret/", timeout=60):
        receiver.answering.set()
    start, end = receiver.posts.get()[0], receiver.posts.get()[0]
    assert start.startswith("/ping/s3cret/start?rid=")
    assert end == start.replace("/start", "/0")
    assert not caplog.records


def test_a_silent_server_does_not_hold_a_job(receiver: Receiver, caplog: pytest.LogCaptureFixture) -> None:
    with pytest.raises(KeyError), Monitor(receiver.url, timeout=0.05):
        raise KeyError
    # The pings may outlast the job, and their warnings must not land in the next test's log.
    deadline = time.monotonic() + 60
    while len(caplog.records) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert [record.levelname for record in caplog.records] == ["WARNING", "WARNING"]


@pytest.mark.parametrize("base", ["{belfry}", "", "http://["])
def test_a_ping_that_fails_is_only_logged(base: str, caplog: pytest.LogCaptureFixture) -> None:
    caplog.set_level("DEBUG")
    with Monitor(base.format(belfry=os.environ["TEST_URL"]) + "/ping/s3cret", timeout=60):
        pass
    assert [record.levelname for record in caplog.records] == ["WARNING", "WARNING"]
    assert "s3cret" not in caplog.text


def test_only_what_belfry_sent_is_verified(client: Client, receiver: Receiver) -> None:
    receiver.answering.set()
    client.update_settings({"allow_private_webhooks": True})
    channel = client.create_channel({"name": "hook", "kind": "webhook", "destination": receiver.url})
    task = client.create_task(MONITOR | {"notify": {"channel_ids": [channel["id"]]}})
    with pytest.raises(KeyError), Monitor(task["ping_url"], timeout=60):
        raise KeyError
    _, body, headers = receiver.posts.get(timeout=60)

    message = verify_webhook(channel["secret"], body, dict(headers))
    assert (message["type"], message["data"]["task_id"]) == ("task.failure", task["id"])
    with pytest.raises(SignatureError):
        verify_webhook(channel["secret"], body + b" ", dict(headers))
    with pytest.raises(SignatureError):
        verify_webhook(channel["secret"], body, {})
