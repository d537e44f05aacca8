import random

import pytest

from chat.properties import CHECKS


@pytest.mark.parametrize("check", CHECKS)
def test_it_holds_for_random_input(check):
    slow = any(word in check.__name__ for word in ("thread", "import"))
    for seed in range(40 if slow else 600):
        print("seed", seed)
        check(random.Random(seed))
