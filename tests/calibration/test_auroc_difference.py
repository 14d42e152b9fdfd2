import numpy as np
import pytest
from scipy.special import ndtr

from evalcore.stats.agreement import auroc, auroc_difference


def two_judges(rng, cases, group_size):
    """Answers to one question are alike, and so are each judge's mistakes on them."""
    groups = np.arange(cases) // group_size

    def noise():
        return 0.8 * rng.normal(size=cases)[groups] + 0.6 * rng.normal(size=cases)

    good = noise() > -0.6
    return 0.8 * good + noise(), 1.6 * good + noise(), good, groups


@pytest.mark.parametrize(("cases", "group_size"), [(20, 1), (200, 1), (300, 6)])
def test_the_interval_covers_the_true_difference(cases, group_size):
    rng = np.random.default_rng(0)
    truth = ndtr(1.6 / 2**0.5) - ndtr(0.8 / 2**0.5)
    found = [auroc_difference(*two_judges(rng, cases, group_size)) for _ in range(1000)]
    assert (
        np.mean([each.low <= truth <= each.high for each in found]) > 0.92
    )  # It is 0.95, give or take 0.007.
    assert all((each.p_value < 0.05) == (each.low > 0 or each.high < 0) for each in found)
    assert cases < 100 or np.mean([each.low > 0 for each in found]) > 0.3


def test_it_is_new_minus_base_where_both_scored():
    base, new, good, _ = two_judges(np.random.default_rng(1), 60, 1)
    new[0] = np.nan
    expected = auroc(new[1:], good[1:]).value - auroc(base[1:], good[1:]).value
    assert auroc_difference(base, new, good).estimate == pytest.approx(expected)


@pytest.mark.parametrize("good", [[1, 1, 1, 1], [0, 1, 1, 1], [0, 0, 1, 1]])
def test_a_few_labels_show_nothing(good):
    found = auroc_difference(np.zeros(4), np.arange(4.0), np.array(good) == 1)
    assert found.low < 0 < found.high
