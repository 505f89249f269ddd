import os
import pickle
import socket
from datetime import UTC, datetime, timedelta

import pytest

import belfry
from belfry import Client
from belfry.models import TaskFields


def command(text: str) -> TaskFields:
    return {"name": "Command", "shell": {"command": text}, "editor_mode": "manual"}


def test_a_task_is_made_edited_and_deleted(client: Client) -> None:
    task = client.create_task(command("true") | {"description": "Première"}, idempotency_key="k")
    assert client.create_task(command("true") | {"description": "Première"}, idempotency_key="k")["id"] == task["id"]
    assert task["description"] == "Première"
    assert task["last_run"] is None
    edited = client.update_task(task["id"], {"description": None})
    assert "description" not in edited
    assert edited["name"] == "Command"
    client.delete_task(task["id"], force=True)
    with pytest.raises(belfry.NotFoundError):
        client.get_task(task["id"])


def test_paging(client: Client) -> None:
    for name in "abcde":
        client.create_group({"name": name})
    assert [group["name"] for group in client.all_groups(limit=2)] == list("edcba")
    assert list(client.all_notifications()) == []


def test_a_team(client: Client, token: str) -> None:
    with Client(os.environ["TEST_URL"], token, team=client.create_team({"name": client.get_me()["name"]})["id"]) as team:
        task = team.create_task(command("true"))
        assert [task["id"] for task in team.all_tasks()] == [task["id"]]
    assert list(client.all_tasks(exclude_built_in=True)) == []


def test_waiting_for_a_run_outlasts_an_outage(client: Client, flaky: Client) -> None:
    task = client.create_task(command(r'sleep 0.5; cd "$BELFRY_OUTPUT_DIR"; mkdir a; printf "\377" >"a/b #1"; exit 3'))
    run = flaky.wait_for_run(client.run_task_now(task["id"])["run_id"])
    assert run["status"] == "FAILED"
    assert run["result"]
    assert run["result"]["exit_code"] == 3
    assert client.get_output(run["id"], "a/b #1") == b"\xff"
    hour = timedelta(hours=1)
    assert [len(list(client.all_task_runs(task["id"], since=datetime.now(UTC) + shift))) for shift in (-hour, hour)] == [1, 0]


def test_waiting_ends_at_its_timeout(client: Client) -> None:
    run_id = client.run_task_now(client.create_task(command("sleep 600"))["id"])["run_id"]
    with pytest.raises(TimeoutError):
        client.wait_for_run(run_id, timeout=0.1)
    client.cancel_run(run_id)
    assert client.wait_for_run(run_id)["status"] == "CANCELLED"


def test_following_a_transcript_neither_loses_nor_repeats(client: Client, flaky: Client) -> None:
    text = "One\u2028line,\nand 🔔 another."
    session = client.create_session({"content": text})["id"]
    messages = list(client.follow_transcript(session))
    assert "".join(message["content"] for message in messages if message["role"] == "assistant").endswith(text)
    stored = list(client.follow_transcript(session))
    assert list(flaky.follow_transcript(session)) == stored
    assert list(client.follow_transcript(session, after=stored[0]["seq"])) == stored[1:]
    with pytest.raises(belfry.NotFoundError):
        next(client.follow_transcript("nothing"))


def test_a_trigger_needs_no_token(client: Client, caplog: pytest.LogCaptureFixture) -> None:
    caplog.set_level("INFO")
    task = client.create_task(command('echo "$BELFRY_PARAM_WHO"') | {"params": [{"name": "who"}]})
    secret = client.create_trigger(task["id"])["path"].rpartition("/")[2]
    with Client(os.environ["TEST_URL"]) as anyone:
        run = client.wait_for_run(anyone.call_trigger(secret, {"any": "JSON"}, params={"who": "a&b"})["run_id"])
    assert run["result"]
    assert run["result"]["stdout"] == "a&b\n"
    assert "/api/triggers/***" in caplog.text
    assert secret not in caplog.text


def test_an_upload(client: Client) -> None:
    runs = b"task_id,started_at\na,2026-03-01T08:00:00Z\na,2026-03-03T08:00:00Z\n"
    report = client.audit_files(tasks=[b"task_id,cron\na,0 9 * * *\n"], runs=[("runs.csv", runs)], options={"timezone": "Europe/Berlin"})
    assert [(found["kind"], found["scheduled_for"]) for found in report["findings"]] == [("missed", "2026-03-02T08:00:00Z")]


def test_errors_have_types_and_details(client: Client, flaky: Client) -> None:
    with pytest.raises(belfry.InvalidInputError) as invalid:
        client.create_task(command("true") | {"timezone": "Mars"})
    assert (invalid.value.status, invalid.value.code, invalid.value.field) == (422, "INVALID_INPUT", "timezone")
    assert str(pickle.loads(pickle.dumps(invalid.value))) == f"timezone: {invalid.value.reason}"

    group = client.create_group({"name": "g"})["id"]
    task = client.create_task(command("true") | {"group_id": group})
    with pytest.raises(belfry.ConflictError) as conflict:
        client.delete_group(group, force=False)
    assert conflict.value.tasks == [{"id": task["id"], "name": "Command"}]

    with Client(os.environ["TEST_URL"], "wrong") as stranger, pytest.raises(belfry.UnauthenticatedError):
        stranger.get_me()
    flaky.get_task(task["id"])
    with pytest.raises(belfry.UnavailableError, match="HTTP 502"):
        flaky.get_task(task["id"])
    with pytest.raises(ValueError, match="not an ID"):
        client.remove_member(group, "..")


def test_a_wrong_address_fails_at_once() -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with Client(f"http://127.0.0.1:{deaf.getsockname()[1]}") as client:
            with pytest.raises(belfry.UnreachableError):
                client.wait_for_run("any")
            with pytest.raises(belfry.UnreachableError):
                next(client.follow_transcript("any"))
