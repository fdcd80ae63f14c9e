"""A goal as a finite-sample guarantee, on tasks that the rule was not fitted on.

The dials are tested in a fixed order, from the safest, until one fails (Learn then Test), so the tests need
no correction. Each is a test by betting (Waudby-Smith and Ramdas). If a dial misses the goal, the wealth of
someone who bets that it does not is a supermartingale, and ever grows 20-fold with probability 1/20 at most.
"""

import math

import numpy as np

from jedi_ladder.evaluate.metrics import Floats

# A bet of all the wealth would be ruined by one bad task.
_MOST_STAKED = 0.9


def passed_in_order(excess: Floats, bound: float, confidence: float) -> int:
    """How many leading columns are shown to have a mean below 0, from independent rows of at most `bound`."""
    needed, count = -math.log(1 - confidence), len(excess)
    # Each bet is sized from the rows before it alone.
    before = np.cumsum(excess**2, axis=0) - excess**2
    variance = (before + bound**2 / 4) / np.arange(1, count + 1)[:, None]
    bets = np.minimum(np.sqrt(2 * needed / (count * variance)), _MOST_STAKED / bound)
    passed = np.cumsum(np.log1p(-bets * excess), axis=0).max(axis=0) >= needed
    return int(np.argmin(np.append(passed, False)))


def rows_needed(variance: float, margin: float, bound: float, confidence: float) -> int:
    """About how many rows it takes to pass, for an excess of this variance whose mean is `margin` below 0."""
    return math.ceil(-math.log(1 - confidence) * (2 * variance / margin**2 + bound / _MOST_STAKED / margin))
