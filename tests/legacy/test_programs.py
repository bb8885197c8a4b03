"""Layers, contrib, cells and optimizers against TensorFlow 1.14, names included."""

import json
from pathlib import Path

import numpy as np
import pytest

from scopes.compat import v1
from tests.legacy import programs

EXPECTED = json.loads(Path(programs.EXPECTED).read_text())


@pytest.mark.parametrize("program", programs.PROGRAMS)
def test_it_builds_and_computes_what_tensorflow_1_does(program):
    v1.disable_v2_behavior()
    got, want = programs.record(v1, program), dict(EXPECTED[program])
    values = got.pop("values"), want.pop("values")
    assert got == want
    shapes, sums = (
        [[row[part] for row in each] for each in values] for part in (0, slice(1, 3))
    )
    assert shapes[0] == shapes[1]
    np.testing.assert_allclose(*sums, rtol=2e-4, atol=2e-4)
