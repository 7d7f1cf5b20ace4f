import pytest
from analysis.shown import shown
from analysis.synthetic import make_trials
from internals import data_of

VARIANTS = {"a": {"batch": 1}, "b": {"batch": 9}, "alone": {"batch": 1, "pattern": "seq"}}


def linked_trials(variants):
    """Return the trials of `link: {sources: workers}`."""
    trials = make_trials(1, variants, sources=[2, 4], workers=[2, 4])
    del trials.attrs["axes"]["sources"]
    trials = trials[(trials.sources == trials.workers) | trials.workers.isna()]
    return trials.assign(threads=trials.sources + trials.workers.fillna(0))


def layout(trials, **entry):
    panels = data_of(trials, **entry).groupby("panel", sort=False)
    return [panel.groupby("series").x.agg(list).to_dict() for _, panel in panels]


@pytest.mark.parametrize("x", [None, "workers", "sources"])
def test_a_follower_makes_no_panels_even_where_its_leader_does_not_apply(x):
    assert layout(linked_trials(VARIANTS), x=x) == [{key: [2, 4] for key in VARIANTS}]


def test_a_result_as_x_and_a_filter_see_one_key():
    trials = linked_trials(VARIANTS)
    assert layout(trials, x="threads") == [{"a": [4, 8], "b": [4, 8], "alone": [2, 4]}]
    assert layout(trials, x="workers", where={"workers": 4}) == [{key: [4] for key in VARIANTS}]


def test_a_variant_with_its_own_value_of_the_follower_is_never_pooled():
    trials = linked_trials({"a": {}, "one": {}})
    trials.loc[trials.variant == "one", "sources"] = 1
    assert layout(trials, x="workers") == [{"a": [2, 4], "one": [2, 4]}]
    assert layout(trials, x="sources") == [{"a": [2], "one": [1]}, {"a": [4], "one": [1]}]


def test_a_table_has_a_column_for_the_follower_only_if_it_tells_rows_apart():
    trials = linked_trials(VARIANTS)
    assert "sources" in shown(trials)
    assert "sources" not in shown(trials[trials.variant != "alone"])
