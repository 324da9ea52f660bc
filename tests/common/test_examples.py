"""A search neither touches nor depends on the settings of the user's own Hypothesis tests."""

from pathlib import Path

import pytest
from hypothesis import Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, HypothesisProvider
from hypothesis.internal.observability import with_observability_callback

from hdasym.common.examples import explore


def examples():
    seen = []

    def visit(pair):
        seen.append(pair)
        return float(sum(pair))

    explore(st.tuples(st.integers(0, 99), st.integers(0, 99)), visit, examples=30, seed=1)
    return seen


@pytest.fixture
def home():
    before = storage_directory().home_directory
    set_hypothesis_home_dir("mine")
    yield Path("mine")
    set_hypothesis_home_dir(before)


class Zeros(HypothesisProvider):
    def draw_integer(self, *arguments, **options):
        return 0


def test_the_users_profile_and_home_folder_play_no_part(home, monkeypatch, capsys):
    usual, profile = examples(), settings.get_current_profile_name()
    monkeypatch.setitem(AVAILABLE_PROVIDERS, "zeros", Zeros)
    settings.register_profile(
        "users", backend="zeros", observability=True, verbosity=Verbosity.debug, max_examples=1
    )
    settings.load_profile("users")
    try:
        assert examples() == usual
        assert settings.get_current_profile_name() == "users"
    finally:
        settings.load_profile(profile)
    assert len(set(usual)) >= 25
    assert storage_directory().home_directory == home
    assert (list(Path().iterdir()), capsys.readouterr().out) == ([], "")


def test_a_search_runs_inside_the_users_given():
    usual = examples()

    @settings(max_examples=3)
    @given(st.data())
    def users_test(data):
        assert examples() == usual
        data.draw(st.booleans())

    users_test()


def test_an_error_comes_through_while_the_user_observes():
    with with_observability_callback(lambda _: None), pytest.raises(ZeroDivisionError):
        explore(st.integers(0, 9), lambda x: 1 / x, examples=10, seed=0)
