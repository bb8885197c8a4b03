"""Run by TensorFlow's interpreter: stores its results for every case and dtype."""

import pickle
import sys

import numpy as np

from tests.ops import table


def outputs(tf, case, arrays):
    inputs = {name: tf.constant(x) for name, x in arrays.items()}
    return [np.asarray(y.numpy()) for y in case.apply(tf, inputs)]


def attempt(function, *args):
    try:
        return function(*args)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def results(tf, case):
    """Returns the outputs by dtype, and the gradients, with text for what is refused."""
    found = {}
    for dtype in table.DTYPES if case.varied else ["float32"]:
        found[dtype] = attempt(outputs, tf, case, case.draw(dtype))
    if case.varied:
        found["gradients"] = attempt(
            table.eager_gradients, tf, case, case.draw("float32")
        )
    return found


if __name__ == "__main__":
    import tensorflow

    with open(sys.argv[1], "wb") as file:
        pickle.dump([results(tensorflow, case) for case in table.all_cases()], file)
