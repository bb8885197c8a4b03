"""Each workload in scopes, beside TensorFlow with and without XLA, JAX and PyTorch.

PEERS_PYTHON names an interpreter that has them, as `make bench` arranges. Every result is
compared with that of scopes before its time counts.
"""

import argparse
import json
import math
import os
import subprocess
import sys

from tests.benchmarks import workloads
from tests.benchmarks.measuring import ENV, compile_sources, head, row, run

LABELS = {"tensorflow": "TensorFlow", "xla": "XLA", "jax": "JAX", "torch": "PyTorch"}
GROWING = [
    "small_training",
    "conv_training",
    "elementwise_chain",
    "transformer_training",
]
DEEP_GRAPH = """
import sys, time, numpy as np, scopes.compat.v1 as tf
with tf.Graph().as_default(), tf.Session() as session:
    start = time.perf_counter()
    x = y = tf.placeholder(tf.float32, [None, 32])
    for _ in range(int(sys.argv[1])):
        y = tf.layers.dense(y, 32, tf.tanh)
    train = tf.train.AdamOptimizer().minimize(tf.reduce_mean(y * y))
    session.run(tf.global_variables_initializer())
    feed, times = {x: np.ones((32, 32), "f")}, []
    for _ in range(int(sys.argv[2])):
        session.run(train, feed)
        times.append(time.perf_counter() - start)
        start = time.perf_counter()
print(times[0], min(times))
"""


def measure(python, *args):
    line, _, megabytes = run(python, "-m", "tests.benchmarks.workloads", *args)
    return {**json.loads(line), "megabytes": megabytes}


def show(seconds):
    return f"{seconds * 1e6:.3g} µs" if seconds < 1e-3 else f"{seconds * 1e3:.3g} ms"


def compare(names, pythons, rounds):
    table = {}
    for name in names:
        runs = [
            {x: measure(python, x, name) for x, python in pythons.items()}
            for _ in range(rounds)
        ]
        for library, found in runs[0].items():
            want = runs[0]["scopes"]["check"]
            assert math.isclose(found["check"], want, rel_tol=5e-3), (
                name,
                library,
                found,
                want,
            )
        table[name] = {
            x: min((each[x] for each in runs), key=lambda y: y["seconds"])
            for x in pythons
        }
    labels = [LABELS.get(each, each) for each in pythons]
    head("Time of a step", *labels, "Fastest peer over scopes")
    for name, found in table.items():
        ours, *others = times = [each["seconds"] for each in found.values()]
        row(name, *map(show, times), f"{min(others) / ours:.2f}x" if others else "")
    head("First result, and peak memory", *labels)
    for name, found in table.items():
        row(
            name,
            *(f"{x['first']:.2f} s, {x['megabytes']:.0f} MB" for x in found.values()),
        )
    return table


def growth(table, is_tiny):
    head("Ten times the", "Time of a step", "Time to the first result")
    for name in filter(table.get, GROWING):
        small, large = (
            table[name]["scopes"],
            measure(sys.executable, "scopes", name, 10),
        )
        row(
            f"data of {name}",
            *(f"{large[x] / small[x]:.1f}x" for x in ("seconds", "first")),
        )
    sizes, steps = ((1, 10), 2) if is_tiny else ((10, 100), 600)
    small, large = (
        run(sys.executable, "-c", DEEP_GRAPH, n, steps)[0].split() for n in sizes
    )
    row(
        "layers of a network",
        *(f"{float(large[i]) / float(small[i]):.1f}x" for i in (1, 0)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=workloads.NAMES)
    parser.add_argument(
        "--peers", default=",".join(LABELS), help="those to compare with"
    )
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--tiny", action="store_true", help="only see that it runs")
    parser.add_argument(
        "--gpu", action="store_true", help="beside JAX and PyTorch on a GPU"
    )
    options = parser.parse_args()
    ENV.pop("SCOPES_SIMULATED_GPUS", None)
    ENV.update({"BENCH_TINY": "1"} if options.tiny else {})
    ENV.update({"BENCH_GPU": "1"} if options.gpu else {"CUDA_VISIBLE_DEVICES": ""})
    listing = subprocess.check_output(
        [sys.executable, "-m", "scopes", "devices"], env=ENV, text=True
    )
    print(listing, end="")
    if options.gpu and "no GPU" in listing:
        return print("The benchmark is skipped.")
    peers = ["jax", "torch"] if options.gpu else options.peers.split(",")
    python = os.environ.get("PEERS_PYTHON")
    compile_sources()
    pythons = {
        "scopes": sys.executable,
        **dict.fromkeys(peers if python else (), python),
    }
    growth(compare(options.names, pythons, options.rounds), options.tiny)


if __name__ == "__main__":
    main()
