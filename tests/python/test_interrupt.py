"""Ctrl-C raises KeyboardInterrupt promptly, and the cancelled job ends."""

import signal
import time

import numpy as np
import pytest

import hiergraph

NODE_COUNT = 100_000


@pytest.fixture(scope="module")
def graph():
    random = np.random.default_rng(0)
    labelled = np.arange(0, NODE_COUNT, 101)
    return hiergraph.Graph(
        random.integers(0, NODE_COUNT, (3 * NODE_COUNT, 2)),
        labels=dict(zip(labelled, labelled % 4, strict=True)),
    )


def measure_latency(job):
    """Interrupts `job` after 0.2 CPU seconds, and returns the CPU seconds from then until it raised."""
    previous_handler = signal.signal(signal.SIGPROF, signal.default_int_handler)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            job()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)
    return time.process_time() - start - 0.2


@pytest.mark.parametrize("estimator", [hiergraph.NodeClassifier, hiergraph.LinkPredictor, hiergraph.Embedder])
def test_training_is_interrupted_and_later_jobs_run(graph, estimator):
    assert measure_latency(lambda: estimator(threads=1).fit(graph)) < 1
    assert len(hiergraph.communities([(0, 1), (1, 2)])) == 3


def test_clustering_is_interrupted(graph):
    assert measure_latency(lambda: hiergraph.communities(graph, count=50, threads=1)) < 1
