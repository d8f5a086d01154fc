"""The real command, and the real server on a loopback socket."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

UDSERVE = [sys.executable, "-m", "udserve"]


def udserve_command(*arguments, text=b"", **options):
    command = [*UDSERVE, *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, timeout=300, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    client: httpx.Client
    log: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def post(self, body, content_type="text/plain", **parameters):
        headers = {"content-type": content_type}
        return self.client.post("/process", content=body, params=parameters, headers=headers)

    def post_json(self, body, **parameters):
        return self.client.post("/process", json=body, params=parameters)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    def is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").is_success
        return False


@contextmanager
def running_server(folder, **settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"workers": 1, "port": port, **settings}
    variables = {f"UDSERVE_{name.upper()}": str(value) for name, value in settings.items()}
    log = folder / f"server-{port}.log"
    with (
        log.open("w") as output,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        process = subprocess.Popen(
            [*UDSERVE, "serve"], env=os.environ | variables, stdout=output, stderr=output
        )
        try:
            server = Server(process, port, client, log)
            wait_until(server.is_up)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
