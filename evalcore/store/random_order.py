"""The order of the random queue, which decides what labels from the app count as a random sample.

Every case has a fixed place, drawn by hashing its content. The sample is the unbroken stretch from the start
that has been labelled or skipped, through whichever queue. So picking cases takes none out of the draw, and
labels that carry over to a later run count again once the new cases among them are labelled too.
Stored labels hang on this order, so it must never change.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.memo import once_per_object
from evalcore.run import Bools, Run
from evalcore.store.keys import content_keys

Places = NDArray[np.uint64]
GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)


@once_per_object
def draw_order(run: Run) -> Places:
    """A place for each row, lowest first. Copies of a case get places of their own."""
    keys = content_keys(run)
    places, ordered = keys.astype(np.uint64), np.sort(keys)
    if (ordered[1:] == ordered[:-1]).any():
        places += pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64) * GOLDEN_STEP
    # SplitMix64's finish: cases without texts have keys that merely count up.
    places = (places ^ (places >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    places = (places ^ (places >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return places ^ (places >> np.uint64(31))


def beyond_sample(places: Places, seen: Bools) -> Bools:
    """The rows from the first unseen one on."""
    return np.zeros(len(seen), dtype=bool) if seen.all() else places >= places[~seen].min()
