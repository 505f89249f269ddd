"""`make test-sdks` runs these tests, and gives them a Belfry whose model echoes what it is sent."""

import os
import threading
import uuid
from collections.abc import Iterator
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

import pytest

from belfry import Client


@pytest.fixture
def token() -> str:
    """The token of a new operator, who has nothing yet."""
    with Client(os.environ["TEST_URL"], os.environ["TEST_TOKEN"]) as admin:
        return admin.create_user({"name": str(uuid.uuid4()), "role": "admin"})["token"]


@pytest.fixture
def client(token: str) -> Iterator[Client]:
    with Client(os.environ["TEST_URL"], token) as client:
        yield client


@pytest.fixture
def flaky(token: str) -> Iterator[Client]:
    """The same user, behind a proxy that fails every second request for a path, and cuts each stream off after a message."""
    with Client(os.environ["TEST_FLAKY_URL"], token) as client:
        yield client


class Receiver:
    """Keeps the POSTs that it gets, and answers them while `answering` is set."""

    def __init__(self) -> None:
        self.url = ""
        self.posts: Queue[tuple[str, bytes, Message]] = Queue()
        self.answering = threading.Event()


@pytest.fixture
def receiver() -> Iterator[Receiver]:
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            receiver.posts.put((self.path, self.rfile.read(int(self.headers["Content-Length"])), self.headers))
            receiver.answering.wait()
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield receiver
        receiver.answering.set()
        server.shutdown()
