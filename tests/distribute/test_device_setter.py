import pytest

import scopes as tf
from scopes.compat import v1


def test_inner_scopes_win_and_take_no_turn(graph):
    cluster = {"ps": ["a:1", "b:1"], "worker": ["c:1"]}
    with tf.device(
        v1.train.replica_device_setter(cluster=cluster, worker_device="/job:w/task:3")
    ):
        with tf.device("/job:other"):
            first = tf.Variable(0)
        with tf.device("/gpu:0"):
            second, op = tf.Variable(0), tf.no_op()
    assert [x.device for x in (first, second, op)] == [
        "/job:other",
        "/job:ps/task:0/device:GPU:0",
        "/job:w/task:3/device:GPU:0",
    ]


def test_without_parameter_servers_there_is_no_function():
    assert v1.train.replica_device_setter(cluster={"worker": ["a:1"]}) is None


def test_cluster_specs():
    spec = tf.train.ClusterSpec({"a": {1: "x:1"}, "b": ("y:1",)})
    assert spec.as_dict() == {"a": {1: "x:1"}, "b": ["y:1"]}
    assert spec == tf.train.ClusterSpec(spec) and spec.job_tasks("a") == [None, "x:1"]
    with pytest.raises(ValueError, match="no job 'c'"):
        spec.num_tasks("c")
    with pytest.raises(TypeError, match="list or a dict"):
        tf.train.ClusterSpec({"a": "x:1"})
