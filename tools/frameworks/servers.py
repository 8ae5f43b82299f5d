"""Starts a server on loopback for the length of a check."""

import contextlib
import json
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from typing import Any

from checks import Failure

PATIENCE = 1800  # seconds: a first start compiles every kernel


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def request(port: int, path: str, body: dict[str, Any] | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    asked = urllib.request.Request(
        f"http://127.0.0.1:{port}{path}", data, {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(asked, timeout=PATIENCE) as answer:
        return json.load(answer)


@contextlib.contextmanager
def serving(command: list[str], port: int, ready: str, variables: dict[str, str]) -> Iterator[None]:
    """Waits until the path `ready` answers."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + PATIENCE
            while server.poll() is None and time.monotonic() < deadline:
                with contextlib.suppress(OSError):
                    request(port, ready)
                    break
                time.sleep(1)
            yield
        except OSError as error:
            log.seek(0)
            raise Failure(f"{error}. The server's log ends:\n{log.read()[-4000:]}") from error
        finally:
            server.terminate()
            server.wait()
