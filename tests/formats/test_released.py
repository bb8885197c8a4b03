"""The files in released/ were written by version 0.1.0. They must open for ever."""

from pathlib import Path

import scopes as tf
from scopes.compat import v1

RELEASED = Path(__file__).with_name("released")


def test_the_checkpoint():
    reader = tf.train.load_checkpoint(RELEASED)
    assert {
        name: reader.get_tensor(name).tolist() for name in ("count", "table", "words")
    } == {
        "count": 0,
        "table": [1, 2, 3, 4],
        "words": [b"a\0", b""],
    }


def test_the_meta_graph(session):
    v1.train.import_meta_graph(RELEASED / "model.meta").restore(session, RELEASED)
    assert session.run(["y:0", "slope:0"], {"x:0": 2}) == [80, 120]
    assert session.run("counted:0", {"x:0": 2}) == 1


def test_the_saved_model():
    serve = tf.saved_model.load(RELEASED / "saved").signatures["serving_default"]
    assert float(serve(2.0)["y"]) == 80


def test_the_frozen_graph(session):
    tf.import_graph_def(
        v1.GraphDef.FromString((RELEASED / "frozen.pb").read_bytes()), name=""
    )
    assert session.run("y:0", {"x:0": 2}) == 80


def test_the_events():
    _, event = v1.train.summary_iterator(RELEASED / "events.out.tfevents")
    assert (event.step, event.summary.value[0].simple_value) == (7, 80)
