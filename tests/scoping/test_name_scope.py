import pytest

import scopes as tf
from scopes.compat import v1
from tests.helpers import trace


def name(given="c"):
    return tf.no_op(given).name


def test_names_are_unique_whatever_their_case(graph):
    assert [name(x) for x in ["a", "A", "a_1", "a"]] == ["a", "A_1", "a_1_1", "a_2"]


def test_scopes_and_ops_share_one_counter(graph):
    name("a")
    with tf.name_scope("a") as prefix:
        assert (prefix, name()) == ("a_1/", "a_1/c")


def test_a_trailing_slash_is_absolute_and_reserves_nothing(graph):
    with tf.name_scope("outer"), tf.name_scope("a/"):
        assert name() == "a/c"
    assert name("a") == "a"


@pytest.mark.parametrize("empty", ["", None])
def test_an_empty_name_clears_the_prefix(graph, empty):
    with tf.name_scope("outer"):
        with v1.name_scope(empty):
            assert name() == "c"
        assert name() == "outer/c"


def test_a_scope_belongs_to_its_graph(graph):
    other = tf.Graph()
    with other.name_scope("theirs"), tf.name_scope("ours"):
        with other.as_default():
            assert name() == "theirs/c"
            with graph.as_default():
                assert name() == "ours/c"
        assert other.unique_name("c", mark_as_used=False) == "theirs/c_1"


def test_a_trace_starts_with_no_prefix():
    with tf.name_scope("caller"):
        traced = trace(lambda: tf.constant(0, name="c"))
    assert traced.graph.get_operations()[0].name == "c"


def test_eager_scopes_get_no_suffix():
    for _ in range(2):
        with tf.name_scope("a"):
            assert tf.Variable(0, name="v").name == "a/v:0"


@pytest.mark.parametrize("bad", ["_a", "a b", "a:0", "é", "a\n"])
def test_a_bad_name_is_refused_and_opens_nothing(graph, bad):
    with pytest.raises(ValueError, match="not a valid name"), tf.name_scope(bad):
        pass
    assert name() == "c"
