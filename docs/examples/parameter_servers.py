"""Between-graph training: one command starts two parameter servers and two workers.

Each worker builds its own graph, and they update the same variables without waiting for
each other. On several machines, run the servers with `scopes serve` and `train` on each
worker, or have `scopes.distribute.launch` do both.
"""

import contextlib
import multiprocessing
import socket
import tempfile

import numpy as np

import scopes.compat.v1 as tf


def serve(cluster, index):
    tf.train.Server(cluster, "ps", index).join()


def train(cluster, index, folder):
    tf.disable_v2_behavior()
    server, own = tf.train.Server(cluster, "worker", index), f"/job:worker/task:{index}"
    with tf.device(tf.train.replica_device_setter(cluster=cluster, worker_device=own)):
        slope, offset = tf.Variable(0.0, name="slope"), tf.Variable(0.0, name="offset")
        x = tf.random_normal([32])
        loss = tf.reduce_mean(tf.square(slope * x + offset - (3 * x - 1)))
        step = tf.train.get_or_create_global_step()
        update = tf.train.GradientDescentOptimizer(0.02).minimize(loss, step)
    hooks, steps = [tf.train.StopAtStepHook(last_step=600)], 0
    with tf.train.MonitoredTrainingSession(
        server.target, index == 0, folder, hooks=hooks
    ) as session:
        while not session.should_stop():
            session.run(update)
            steps += 1
    print(f"{own} took {steps} steps, with slope on {slope.device}", flush=True)


def main():
    with contextlib.ExitStack() as stack:
        probes = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in "1234"
        ]
        addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in probes]
    cluster = {"ps": addresses[:2], "worker": addresses[2:]}
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, spawn.Pool(4) as pool:
        for index in range(2):
            pool.apply_async(serve, (cluster, index))
        pool.starmap(train, [(cluster, index, folder) for index in range(2)], 1)
        learned = [tf.train.load_variable(folder, name) for name in ("slope", "offset")]
    print("learned y = {:.2f} x - {:.2f}".format(*np.abs(learned)))


if __name__ == "__main__":
    main()
