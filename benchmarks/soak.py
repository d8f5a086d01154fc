"""Runs a server under mixed load on text that never repeats, and prints its memory and latency."""

import argparse
import random
import statistics
import string
import time
from concurrent.futures import ThreadPoolExecutor

from clients import Request, Server, running_server

COMMON = ["the", "a", "of", "and", "to", "in", "was", "is", "that", "it", "didn't", "we", ","]


def made_up(pick: random.Random, sentences: int) -> bytes:
    """Half of the words are new, so any cache of words or sentences would grow."""

    def word() -> str:
        letters = pick.choices(string.ascii_lowercase + "éж", k=pick.randint(3, 9))
        return pick.choice(COMMON) if pick.random() < 0.5 else "".join(letters)

    lines = (" ".join(word() for _ in range(pick.randint(3, 40))) for _ in range(sentences))
    return "".join(line.capitalize() + pick.choice([". ", ".\n\n"]) for line in lines).encode()


def client(server: Server, sentences: int, pause: float, until: float) -> list[float]:
    """Any status but 200 raises."""
    pick, connection, times = random.Random(), server.another_client(), []
    while time.monotonic() < until:
        output = pick.choice(["conllu", "json"])
        times.append(connection.seconds(Request(made_up(pick, sentences), f"output={output}")))
        time.sleep(pause)
    return times


def memory(server: Server, field: str = "VmRSS") -> str:
    return ", ".join(f"{size / 1e6:.0f}" for size in server.memory(field))


def largest_requests(count: int) -> None:
    pick = random.Random()
    with running_server("cpu", made_up(pick, 1000)) as server:
        for _ in range(count):
            text = made_up(pick, 100_000)
            server.seconds(Request((10 * text)[:100_000_000].rpartition(b" ")[0]))
            print(f"MB by process {memory(server)}; at the peak {memory(server, 'VmHWM')}")


def mixed_load(seconds: float) -> None:
    with (
        running_server("cpu", made_up(random.Random(), 1000)) as server,
        ThreadPoolExecutor() as threads,
    ):
        until = time.monotonic() + seconds
        loads = {1: 0.02, 100: 0.5, 15_000: 0}  # sentences a request, and the pause after each
        clients = {
            size: threads.submit(client, server, size, pause, until)
            for size, pause in loads.items()
        }
        for tenth in range(1, 11):
            time.sleep(seconds / 10)
            print(f"{tenth * seconds / 600:4.1f} min: MB by process {memory(server)}", flush=True)
        for size, future in clients.items():
            times = sorted(future.result())
            median, worst = statistics.median(times), times[len(times) * 99 // 100]
            print(
                f"{len(times)} requests of {size} sentences, all 200: "
                f"median {1000 * median:.1f} ms, p99 {1000 * worst:.1f} ms"
            )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--minutes", type=float, default=10)
    options.add_argument("--largest", type=int, help="send this many 100 MB requests instead")
    arguments = options.parse_args()
    if arguments.largest:
        largest_requests(arguments.largest)
    else:
        mixed_load(60 * arguments.minutes)


if __name__ == "__main__":
    main()
