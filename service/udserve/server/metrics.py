"""Prometheus metrics. Workers report to the front process, so one registry has them all."""

from collections import Counter as Counts

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from udserve.server.admission import Admission
from udserve.workers.messages import Report
from udserve.workers.pool import Pool


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"udserve_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"udserve_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, first: float, *labels: str) -> Histogram:
            buckets = [first * 2**power for power in range(16)]
            return Histogram(f"udserve_{name}", meaning, labels, registry=registry, buckets=buckets)

        self._requests = counter("requests", "Requests answered.", "route", "status")
        self._durations = histogram("request_seconds", "Time to the last byte.", 0.001, "route")
        self._words = counter("words", "Words processed.")
        self._stages = counter("stage_seconds", "Workers' time.", "stage")
        self._batch_words = histogram("batch_words", "Words in a worker's batch.", 1)
        self._batch_jobs = histogram("batch_jobs", "Jobs in a worker's batch.", 1)
        self._in_flight = gauge("requests_in_flight", "Requests waiting or running.")
        self._waiting_bytes = gauge("waiting_bytes", "Their bodies.")
        self._queued_jobs = gauge("queued_jobs", "Jobs that no worker has taken yet.")
        self._workers = gauge("healthy_workers", "Workers that answer.")
        self._models = gauge("loaded_models", "Workers that hold the model.", "model")

    def count_request(self, route: str, status: str, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._durations.labels(route).observe(seconds)

    def count_batch(self, report: Report) -> None:
        self._words.inc(report.tally.words)
        self._batch_words.observe(report.tally.words)
        self._batch_jobs.observe(len(report.results))
        for stage, seconds in report.tally.seconds.items():
            self._stages.labels(stage).inc(seconds)

    def render(self, pool: Pool, admission: Admission) -> bytes:
        self._in_flight.set(admission.requests)
        self._waiting_bytes.set(admission.bytes)
        self._queued_jobs.set(pool.waiting_jobs())
        self._workers.set(sum(worker.healthy for worker in pool.workers))
        self._models.clear()
        loaded = Counts(name for worker in pool.workers for name in worker.holdings.models)
        for name, workers in loaded.items():
            self._models.labels(name).set(workers)
        return generate_latest(self._registry)
