"""Limits, and failures of clients and workers."""

import gzip
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest

from invariants import restored_text
from samples import prose
from servers import running_server, udserve_command, wait_until
from udserve.pipeline.device_choice import choose_devices

LARGE = prose(0, 12_000).encode()


def headers(length):
    return b"POST /process HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % length


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_body": "2MB", "max_waiting_requests": 1, "client_timeout": 2}
    with running_server(tmp_path_factory.mktemp("strict"), **limits) as server:
        yield server


def test_a_body_over_the_limit_is_refused(strict):
    with strict.connect() as client:
        client.sendall(headers(2_000_001))
        assert client.recv(4096).startswith(b"HTTP/1.1 413")
    bomb = {"content": gzip.compress(b" " * 50_000_000), "headers": {"content-encoding": "gzip"}}
    for reply in (strict.post(iter([LARGE] * 3)), strict.client.post("/process", **bomb)):
        assert reply.status_code == 413
        assert "2000000 bytes" in reply.json()["detail"]
    assert strict.metric("udserve_waiting_bytes") == 0


def test_a_full_server_says_so_and_a_stalled_sender_times_out(strict):
    with strict.connect() as client:
        client.sendall(headers(100) + b"only this")
        wait_until(lambda: strict.metric("udserve_requests_in_flight") == 1)
        reply = strict.post("Hi")
        assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
        assert client.recv(4096).startswith(b"HTTP/1.1 408")
    assert strict.post("Hi").is_success


def test_a_client_that_leaves_or_stops_reading_gives_up_its_place(strict):
    for leaves in (True, False):
        with strict.connect() as client:
            client.sendall(headers(2 * len(LARGE)) + 2 * LARGE)
            assert client.recv(100).startswith(b"HTTP/1.1 200")
            if leaves:
                client.close()
            wait_until(lambda: strict.post("Hi").is_success)
    assert strict.metric("udserve_requests_total", status="unfinished") == 2


def test_a_dead_worker_cuts_its_reply_and_is_replaced(strict):
    with strict.client.stream("POST", "/process", content=LARGE) as reply:
        chunks = reply.iter_bytes()
        next(chunks)
        strict.workers()[0].kill()
        with pytest.raises(httpx.RemoteProtocolError):
            list(chunks)
    assert strict.post("Hi").is_success


def test_a_model_loads_once_and_no_text_is_logged(tmp_path):
    with running_server(tmp_path) as server, ThreadPoolExecutor(12) as clients:
        names = ["en", "eng", "english", "en_ewt"] * 3
        texts = ["Secret. " * size for size in (1, 1, 500)] * 4
        replies = clients.map(lambda name, text: server.post(text, model=name), names, texts)
        assert all(reply.is_success for reply in replies)
        assert server.client.get("/process?tokenizer&data=Secret").is_success
    log = server.log.read_text()
    assert log.count("loaded en_ewt") == 1
    assert "Secret" not in log


def test_sigterm_finishes_the_reply_and_leaves_no_worker(tmp_path):
    text = LARGE[:300_000]
    with running_server(tmp_path) as server:
        with server.client.stream("POST", "/process", content=text) as reply:
            (worker,) = server.workers()
            for process in (server.process, worker):
                process.send_signal(signal.SIGTERM)
            assert restored_text(reply.read().decode()) == text.decode()
        assert server.process.wait(30) == 0
        assert not worker.is_running()


@pytest.mark.skipif(choose_devices("auto")[0].gpu is not None, reason="this machine has a GPU")
def test_cuda_never_falls_back_in_silence(server):
    result = udserve_command("serve", "--device", "cuda", "--port", 0)
    assert result.returncode == 1
    assert b"CUDA was asked for" in result.stderr
    assert "using the CPU, because" in server.log.read_text()


def test_slow_uploads_give_way_when_their_room_is_needed(tmp_path):
    with running_server(tmp_path, max_waiting_requests=40) as server, ExitStack() as resources:
        clients = [resources.enter_context(server.connect()) for _ in range(40)]
        for client in clients:
            client.sendall(headers(1000))
        wait_until(lambda: server.metric("udserve_requests_in_flight") == 40)

        def served_while_they_drip():
            for client in clients:
                client.sendall(b"a")
            return server.post("Hi").is_success

        wait_until(served_while_they_drip, 20)
        assert clients[0].recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("start", [b"", b"POST /process HTTP/1.1\r\nX: ", headers(2_000_001)])
def test_a_connection_with_no_request_is_closed_even_if_it_drips(strict, start):
    with strict.connect() as client, pytest.raises(ConnectionError):
        client.sendall(start)
        for _ in range(200):  # ten times the server's patience
            time.sleep(0.1)
            client.sendall(b"a" if start else b"\r\n")


def test_endless_headers_are_refused(strict):
    with strict.connect() as client:
        with suppress(ConnectionError):
            client.sendall(b"GET /healthz HTTP/1.1\r\nX: " + b"a" * 270_000)
        assert b"the headers are over" in client.recv(4096)


def test_a_cut_reply_to_http_1_0_does_not_pass_for_whole(strict):
    with strict.connect() as client, pytest.raises(ConnectionResetError):
        client.sendall(headers(len(LARGE)).replace(b"1.1", b"1.0") + LARGE)
        assert client.recv(100).startswith(b"HTTP/1.1 200")
        strict.workers()[0].kill()
        while client.recv(1 << 16):
            pass
    wait_until(lambda: strict.post("Hi").is_success)


def test_a_full_disk_is_named_and_spares_small_requests(tmp_path):
    with running_server(tmp_path) as server:
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (100_000, 100_000))
        for size in (200_000, 400_000):  # the jobs' file, and the body's
            reply = server.post(random.Random(0).randbytes(size // 2).hex())  # hard to compress
            assert reply.status_code == 503
            assert "cannot store the request" in reply.json()["detail"]
        assert server.post("Hi").is_success
        assert server.metric("udserve_waiting_bytes") == 0


def test_long_headers_within_the_limit_may_come_in_parts(server):
    with server.connect() as client:
        client.sendall(b"GET /healthz HTTP/1.1\r\nHost: a\r\nX: " + b"a" * 200_000)
        time.sleep(0.1)
        client.sendall(b"\r\n\r\n")
        assert client.recv(4096).startswith(b"HTTP/1.1 200")
