import random

import pytest

from tests.formats import fuzz


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_damage_gives_a_result_or_a_clear_error(name, tmp_path):
    for seed in range(300):
        rng = random.Random(seed)
        fuzz.TARGETS[name](rng.randbytes(rng.choice([7, 7, 12, 22])), tmp_path)
