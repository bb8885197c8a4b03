"""One thread adds a large variable to another while a second thread copies the sum.

All elements of the sum are always equal, so a copy whose elements differ is torn.
"""

import argparse
import resource
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import scopes.compat.v1 as tf


def peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def timed(session, op):
    start = time.perf_counter()
    session.run(op)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, help="the number of float64 elements")
    parser.add_argument("--adds", type=int, default=20)
    parser.add_argument("--use-locking", action="store_true")
    options = parser.parse_args()
    if min(options.size, options.adds) < 1:
        parser.error("the size and the number of adds must be positive")

    tf.disable_v2_behavior()
    total, ones, copy = (
        tf.Variable(tf.ones([options.size], tf.float64)) for _ in range(3)
    )
    add = total.assign_add(ones, use_locking=options.use_locking).op
    take = copy.assign(total, use_locking=options.use_locking).op
    extremes = tf.reduce_min(copy), tf.reduce_max(copy)

    with tf.Session() as session, ThreadPoolExecutor(1) as pool:
        session.run(tf.global_variables_initializer())
        adder = pool.submit(lambda: [timed(session, add) for _ in range(options.adds)])
        copy_times, seen = [], []
        while not (adder.done() and seen):
            copy_times.append(timed(session, take))
            seen.append(session.run(extremes))
        add_times = adder.result()

    torn, one = sum(low != high for low, high in seen), 8 * options.size
    print(f"torn copies: {torn} of {len(seen)}, of {len(set(seen))} different sums")
    print(f"median add:  {statistics.median(add_times) * 1e3:.1f} ms")
    print(f"median copy: {statistics.median(copy_times) * 1e3:.1f} ms")
    print(
        f"peak memory: {peak_bytes() / 1e9:.2f} GB, {peak_bytes() / one:.2f} variables"
    )
    return 1 if torn else 0


if __name__ == "__main__":
    sys.exit(main())
