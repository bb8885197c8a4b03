"""Tasks and clients that are down, frozen or killed, as real processes."""

import re
import signal

import pytest

import scopes as tf
from scopes.compat import v1
from tests.distribute.clusters import addresses, eventually, leftovers
from tests.helpers import PATIENCE, in_threads

LOST = (tf.errors.UnavailableError, tf.errors.DeadlineExceededError)
TRAINER = """
import json, sys, time
import scopes.compat.v1 as tf
tf.disable_v2_behavior()
jobs, index, folder = json.loads(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
server = tf.train.Server(jobs, "worker", index)
with tf.device(tf.train.replica_device_setter(1, worker_device=f"/job:worker/task:{index}")):
    step, w = tf.train.get_or_create_global_step(), tf.Variable(0.0)
    slow = tf.while_loop(lambda i: i < 1e5, lambda i: [i + 1], [w * 0]) * 0
    train = tf.train.GradientDescentOptimizer(1).minimize(-w + tf.stop_gradient(slow), step)
with tf.train.MonitoredTrainingSession(
    server.target, index == 0, folder, save_checkpoint_steps=10
) as session:
    while True:
        print("step", session.run([step, slow, train])[0])
"""


def endless_on_ps():
    with tf.device("/job:ps"):
        started = tf.Variable(False)
        with tf.control_dependencies([started.assign(True)]):
            return started, tf.while_loop(lambda i: i >= 0, lambda i: [i * 1], [0])[0]


@pytest.mark.parametrize("milliseconds", [300, 0])
def test_a_task_that_is_down_is_named(cluster, graph, monkeypatch, milliseconds):
    monkeypatch.setenv("SCOPES_TASK_TIMEOUT", "1")
    (worker,) = cluster(worker=1, ps=1, down=["ps"])["worker"]
    started, _ = endless_on_ps()
    config = v1.ConfigProto(operation_timeout_in_ms=milliseconds)
    with pytest.raises(LOST, match=r"/job:ps/replica:0/task:0 at 127"):
        v1.Session(worker.target, config=config).run(started.initializer)
    absent = addresses(ps=1)["ps"][0]
    with pytest.raises(LOST, match=absent):
        v1.Session(f"grpc://{absent}", config=config).run(started.initializer)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_task_that_is_lost_in_mid_step_is_named(processes, graph, monkeypatch, how):
    monkeypatch.setenv("SCOPES_TASK_TIMEOUT", "4")
    jobs = addresses(worker=1, ps=1)
    ps, (started, endless) = processes.serve(jobs, "ps"), endless_on_ps()
    with tf.train.Server(jobs, "worker") as worker:
        with v1.Session(worker.target) as session:
            session.run(started.initializer)
            y = endless + 1

            def run():
                with pytest.raises(tf.errors.UnavailableError, match="/job:ps"):
                    session.run(y)

            def lose():
                eventually(lambda: session.run(started))
                ps.send_signal(how)

            in_threads(run, lose)
        assert eventually(lambda: not leftovers(worker))


def test_a_timeout_and_close_end_a_step_on_each_task(cluster, graph):
    servers, (started, endless) = cluster(worker=1, ps=1), endless_on_ps()
    session = v1.Session(servers["worker"][0].target)
    session.run(started.initializer)
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(endless, options=v1.RunOptions(timeout_in_ms=500))
    session.run(started.initializer)

    def run():
        with pytest.raises((tf.errors.CancelledError, tf.errors.AbortedError)):
            session.run(endless)

    in_threads(
        run, lambda: eventually(lambda: session.run(started)) and session.close()
    )
    assert eventually(lambda: not leftovers(*servers["ps"], *servers["worker"]))


def test_a_client_that_vanishes_leaks_nothing(cluster, processes):
    servers = cluster(worker=1, ps=1, options={"idle_timeout": 2})
    program = """
import sys, scopes.compat.v1 as tf
with tf.Graph().as_default(), tf.device("/job:ps"):
    endless = tf.while_loop(lambda i: i >= 0, lambda i: [i * 1], [0])
    tf.Session(sys.argv[1]).run(endless)
"""
    child = processes.python("-c", program, servers["worker"][0].target)
    eventually(lambda: leftovers(*servers["ps"]) == 2)  # its session and its step
    child.kill()
    assert eventually(lambda: not leftovers(*servers["ps"], *servers["worker"]))


@pytest.mark.parametrize("victim", ["ps", "chief", "worker"])
def test_training_resumes_when_a_killed_task_restarts(processes, tmp_path, victim):
    jobs, folder = addresses(worker=2, ps=1), tmp_path / "run"
    text = repr(jobs).replace("'", '"')
    starters = {
        "ps": lambda: processes.serve(jobs, "ps"),
        "chief": lambda: processes.python("-c", TRAINER, text, 0, folder),
        "worker": lambda: processes.python("-c", TRAINER, text, 1, folder),
    }
    tasks = {name: start() for name, start in starters.items()}

    def steps(name):
        assert tasks[name].poll() is None, tasks[name].output()
        return list(map(int, re.findall(r"step (\d+)\n", tasks[name].output())))

    eventually(lambda: len(steps("chief")) > 40 and steps("worker"))
    tasks[victim].kill()
    tasks[victim].wait(PATIENCE)
    latest = int(tf.train.latest_checkpoint(folder).rpartition("-")[2])
    tasks[victim] = starters[victim]()
    seen = {name: len(steps(name)) for name in ("chief", "worker")}
    for name, count in seen.items():
        eventually(lambda name=name, count=count: len(steps(name)) > count + 20)
        assert min(steps(name)[count + 1 :]) >= latest > 0
