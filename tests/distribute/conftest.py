import contextlib

import pytest

import scopes as tf
from tests.distribute.clusters import Processes, addresses


@pytest.fixture
def cluster():
    """Starts servers in this process, and returns them by job."""
    with contextlib.ExitStack() as stack:

        def start(down=(), options=None, **counts):
            jobs = addresses(**counts)
            return {
                job: [
                    stack.enter_context(tf.train.Server(jobs, job, i, **options or {}))
                    for i in range(count)
                ]
                for job, count in counts.items()
                if job not in down
            }

        yield start


@pytest.fixture
def server():
    with tf.train.Server({"ps": ["127.0.0.1:0"]}) as started:
        yield started


@pytest.fixture
def processes(tmp_path):
    with contextlib.closing(Processes(tmp_path)) as started:
        yield started
