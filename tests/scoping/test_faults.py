"""Each kind of fault, tried on each kind of scope."""

import asyncio
import contextlib
import gc
import threading

import pytest

import scopes as tf
from tests.helpers import PATIENCE, in_threads
from tests.scoping.kinds import COUNT, KINDS


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]()


def test_threads_keep_their_own(kind, switching_often):
    gate = threading.Barrier(4 * COUNT, timeout=PATIENCE)

    def work(i):
        seen = {kind.look()}
        with kind.make(i):
            gate.wait()
            seen |= {kind.look() for _ in range(20)}
            gate.wait()
        return seen | {kind.look()}

    numbers = list(range(COUNT)) * 4
    with kind.make(0):
        found = in_threads(*(lambda i=i: work(i) for i in numbers))
    assert found == [{None, i} for i in numbers]


def test_tasks_keep_their_own_and_inherit_their_parents(kind):
    async def work(i):
        seen = [kind.look()]
        with kind.make(i):
            for _ in range(3):
                await asyncio.sleep(0)
                seen.append(kind.look())
        return [*seen, kind.look(), await asyncio.to_thread(kind.look)]

    async def main():
        with kind.make(0):
            return await asyncio.gather(work(1), work(2))

    assert asyncio.run(main()) == [[0, i, i, i, 0, None] for i in (1, 2)]


def test_a_cancelled_task_leaves_nothing(kind):
    async def wait():
        with kind.make(1):
            await asyncio.Event().wait()

    async def main():
        task = asyncio.create_task(wait())
        await asyncio.sleep(0)
        with kind.make(2):
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task
            return kind.look()

    assert (asyncio.run(main()), kind.look()) == (2, None)


def suspended(scope):
    def producer():
        with scope:
            yield

    generator = producer()
    next(generator)
    return generator


def test_a_generator_closed_under_another_scope(kind):
    generator = suspended(kind.make(0))
    with kind.make(1):
        generator.close()
        assert kind.look() == 1
    assert kind.look() is None


def test_a_generator_that_outlives_the_scope_around_it(kind):
    with kind.make(0):
        generator = suspended(kind.make(1))
    assert kind.look() == 1
    del generator
    gc.collect()
    assert kind.look() is None


def test_a_generator_closed_by_another_thread(kind):
    generator = suspended(kind.make(0))

    def close():
        with kind.make(1):
            generator.close()
            return kind.look()

    assert in_threads(close) == [1]
    assert kind.look() is None


def test_a_scope_object_is_entered_again(kind):
    scope = kind.make(1)
    for _ in range(2):
        with scope:
            assert kind.look() == 1
        assert kind.look() is None


@pytest.mark.parametrize("name", [name for name in KINDS if name != "tape"])
def test_a_scope_object_is_entered_inside_itself(name):
    kind = KINDS[name]()
    scope = kind.make(1)
    with scope:
        with kind.make(2), scope:
            assert kind.look() in (1, 2 if name == "control" else 1)
        assert kind.look() == 1
    assert kind.look() is None


def test_one_scope_object_serves_many_threads(kind):
    scope, gate = kind.make(1), threading.Barrier(4, timeout=PATIENCE)

    def work():
        with scope:
            gate.wait()
            inside = kind.look()
        gate.wait()
        return inside, kind.look()

    assert in_threads(*[work] * 4) == [(1, None)] * 4


def test_decorators(kind):
    @kind.make(0)
    def plain():
        return kind.look()

    @kind.make(1)
    async def coroutine():
        await asyncio.sleep(0)
        return kind.look()

    @kind.make(2)
    def generator():
        yield kind.look()

    assert [plain(), plain(), asyncio.run(coroutine()), *generator()] == [0, 0, 1, 2]
    assert (plain.__name__, kind.look()) == ("plain", None)


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("place", ["scope", "trace", "branch", "loop"])
def test_an_exception_unwinds_everything(kind, error, place):
    def fail(*_):
        with kind.make(1), tf.init_scope():
            raise error

    bodies = {
        "scope": fail,
        "trace": tf.function(fail),
        "branch": tf.function(lambda: tf.cond(tf.constant(True), fail, fail)),
        "loop": tf.function(lambda: tf.while_loop(lambda i: i < 1, fail, [0])),
    }
    with kind.make(0):
        with pytest.raises(error):
            bodies[place]()
        assert kind.look() == 0
    assert kind.look() is None and tf.executing_eagerly()


def test_current_scopes_carries_it_to_a_thread(kind):
    with kind.make(1):
        carried = tf.current_scopes().wrap(kind.look)
    assert in_threads(lambda: (carried(), kind.look())) == [(1, None)]


def test_thousands_of_nested_scopes(graph):
    with contextlib.ExitStack() as stack:
        for i in range(2000):
            stack.enter_context(tf.device(f"/task:{i}"))
            stack.enter_context(tf.init_scope())
        assert tf.no_op().device == "/task:1999"
        assert len(tf.explain(tf.no_op()).device.reasons) == 2000
    del stack
    assert tf.no_op().device == ""
