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
from prometheus_client.parser import text_string_to_metric_families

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
    host: str
    port: int
    client: httpx.Client
    log: Path

    @property
    def url(self):
        return f"http://{self.host}:{self.port}"

    def post(self, body, content_type="text/plain", **parameters):
        headers = {"content-type": content_type}
        return self.client.post("/process", content=body, params=parameters, headers=headers)

    def post_json(self, body, **parameters):
        return self.client.post("/process", json=body, params=parameters)

    def connect(self):
        return socket.create_connection((self.host, self.port), timeout=60)

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    def status(self, path):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.client.get(path).status_code
        return None

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running_server(folder, until="/readyz", **settings):
    settings = {"workers": 1, "host": "127.0.0.1", "port": free_port(), "drain": 0, **settings}
    variables = {f"UDSERVE_{name.upper()}": str(value) for name, value in settings.items()}
    host, port = settings["host"], settings["port"]
    log = folder / f"{host}-{port}.log"
    with (
        log.open("w") as output,
        httpx.Client(base_url=f"http://{host}:{port}", timeout=120, trust_env=False) as client,
    ):
        process = subprocess.Popen(
            [*UDSERVE, "serve"], env=os.environ | variables, stdout=output, stderr=output
        )
        try:
            server = Server(process, host, port, client, log)
            wait_until(lambda: server.status(until) == 200, 120)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
