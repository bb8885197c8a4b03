import threading

import numpy as np
import pytest

import scopes as tf
from scopes.compat import v1


def model():
    x = v1.get_variable("x", initializer=8.0)
    loss = x * x
    v1.summary.scalar("loss", loss)
    step = v1.train.get_or_create_global_step()
    return x, loss, v1.train.GradientDescentOptimizer(0.25).minimize(loss, step)


def test_a_monitored_session_saves_and_resumes(tmp_path):
    runs = []
    for last in (3, 5):
        with tf.Graph().as_default():
            x, _, train = model()
            final = v1.train.FinalOpsHook(x)
            with v1.train.MonitoredTrainingSession(
                checkpoint_dir=str(tmp_path),
                hooks=[v1.train.StopAtStepHook(last_step=last), final],
                save_summaries_steps=1,
            ) as session:
                while not session.should_stop():
                    runs.append(session.run(train))
        assert (len(runs), final.final_ops_values) == (last, 8 / 2**last)
        assert tf.train.latest_checkpoint(tmp_path).endswith(f"model.ckpt-{last}")
    events = [e for p in tmp_path.glob("events*") for e in v1.train.summary_iterator(p)]
    losses = {
        v.simple_value for e in events for v in e.summary.value if v.tag == "loss"
    }
    assert losses == {64, 16, 4, 1, 0.25}


def test_hooks_fetch_feed_and_log(graph, caplog):
    given, seen = v1.placeholder(tf.float32, name="given"), []

    class Hook(v1.train.SessionRunHook):
        def before_run(self, run_context):
            return v1.train.SessionRunArgs({"given": given}, {given: len(seen)})

        def after_run(self, run_context, run_values):
            seen.append(run_values.results)

    twice = given * 2
    hooks = [Hook(), v1.train.LoggingTensorHook({"twice": twice}, every_n_iter=2)]
    with caplog.at_level("INFO", "tensorflow"):
        with v1.train.MonitoredTrainingSession(hooks=hooks) as session:
            assert [session.run(twice) for _ in range(3)] == [0, 2, 4]
    assert seen == [{"given": n} for n in range(3)]
    assert "twice = 4.0" in caplog.text and "twice = 2.0" not in caplog.text


def test_a_nan_loss_stops_training(graph):
    loss = tf.constant(np.nan)
    with pytest.raises(v1.train.NanLossDuringTrainingError):
        with v1.train.MonitoredTrainingSession(
            hooks=[v1.train.NanTensorHook(loss)]
        ) as s:
            s.run(loss)


def test_a_supervisor_restores_and_ends_its_threads(tmp_path):
    before, values = threading.active_count(), []
    for _ in range(2):
        with tf.Graph().as_default():
            x, _, train = model()
            supervisor = v1.train.Supervisor(logdir=str(tmp_path), save_model_secs=0)
            with supervisor.managed_session() as session:
                session.run(train)
                values.append(session.run(x))
                supervisor.saver.save(session, supervisor.save_path, 1)
            assert supervisor.should_stop()
    assert (values, threading.active_count()) == ([4, 2], before)


def test_a_coordinator_raises_a_threads_error_when_joined():
    coordinator = v1.train.Coordinator()

    def fail():
        with coordinator.stop_on_exception():
            raise KeyError("in a thread")

    threads = [threading.Thread(target=f) for f in (fail, coordinator.wait_for_stop)]
    for thread in threads:
        thread.start()
    with pytest.raises(KeyError, match="in a thread"):
        coordinator.join(threads)


def test_a_subclass_gets_slots_and_summed_rows(session):
    class Signs(v1.train.Optimizer):
        def _create_slots(self, var_list):
            for v in var_list:
                self._zeros_slot(v, "seen", self._name)

        def _apply_sparse(self, grad, var):
            seen = v1.scatter_add(self.get_slot(var, "seen"), grad.indices, grad.values)
            return tf.group(
                seen, v1.scatter_sub(var, grad.indices, tf.sign(grad.values))
            )

    table, optimizer = (
        v1.Variable([0.0, 0.0], name="t", use_resource=False),
        Signs(False, "Signs"),
    )
    step = optimizer.minimize(tf.gather(table, [1, 1]))
    session.run(v1.global_variables_initializer())
    step.run()
    (slot,) = optimizer.variables()
    assert slot.name == "t/Signs:0"
    assert (table.eval().tolist(), slot.eval().tolist()) == ([0, -1], [0, 2])


def test_clipped_gradients_stay_sparse(session):
    table = tf.Variable(tf.ones([9, 2]))
    grads = tf.gradients(tf.nn.embedding_lookup(table, [3, 5]), [table])
    (clipped,), norm = tf.clip_by_global_norm(grads, 1.0)
    session.run(table.initializer)
    value = session.run(clipped)
    assert (value.indices.tolist(), value.values.tolist()) == ([3, 5], [[0.5] * 2] * 2)
    assert norm.eval() == 2


def test_scipy_keeps_to_bounds_and_calls_back(session):
    x, target, losses = tf.Variable([0.0, 0.0]), v1.placeholder(tf.float32), []
    loss = tf.reduce_sum((x - target) ** 2)
    optimizer = v1.contrib.opt.ScipyOptimizerInterface(
        loss, method="L-BFGS-B", var_to_bounds={x: (-1, 2)}, options={"maxiter": 50}
    )
    session.run(x.initializer)
    optimizer.minimize(session, {target: [1, 3]}, [loss], loss_callback=losses.append)
    np.testing.assert_allclose(x.eval(), [1, 2], atol=1e-4)
    assert losses[0] == 10
