"""Random entries, exits and exceptions, in threads and tasks, against a list of scopes."""

import asyncio
import contextvars
import itertools
from concurrent.futures import ThreadPoolExecutor

from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import scopes as tf
from scopes.compat import v1

PLAIN, FUNCTION = 2, 2  # how many graphs there are of each sort
graphs = st.integers(0, PLAIN + FUNCTION - 1)
entries = st.one_of(
    st.tuples(st.just("as_default"), graphs, st.none()),
    st.tuples(st.just("init_scope"), st.none(), st.none()),
    st.tuples(st.just("name_scope"), graphs, st.sampled_from(["a/", "b/c/", "", None])),
    st.tuples(
        st.just("device"),
        graphs,
        st.sampled_from(["/job:a", "/job:b/task:1", "/task:2", "/cpu:1", None]),
    ),
    st.tuples(st.just("control_dependencies"), graphs, st.sampled_from([0, 1, None])),
    st.tuples(st.just("container"), graphs, st.sampled_from(["x", "y"])),
)
actors = st.integers(0, 20)


class Model:
    """Works out what an op gets by reading the open entries from first to last."""

    def __init__(self, open_entries):
        self.defaults = [0]
        self.stacks = [
            {"name_scope": "", "device": [], "control_dependencies": []}
            for _ in range(PLAIN + FUNCTION)
        ]
        for kind, target, value in open_entries:
            getattr(self, kind)(self.stacks[target], target, value)

    def as_default(self, _, target, __):
        self.defaults.append(target)

    def name_scope(self, stacks, _, value):
        stacks["name_scope"] = value or ""

    def device(self, stacks, _, value):
        stacks["device"] = [*stacks["device"], value]

    def control_dependencies(self, stacks, _, value):
        kept = stacks["control_dependencies"]
        stacks["control_dependencies"] = [] if value is None else [*kept, value]

    def container(self, *_):
        pass

    def init_scope(self, stacks, target, _):
        inner = itertools.takewhile(lambda g: g != target, reversed(self.defaults))
        devices = (self.stacks[g]["device"] for g in inner)
        stacks["device"] = next(filter(None, devices), stacks["device"])
        stacks["name_scope"] = self.stacks[self.defaults[-1]]["name_scope"]
        stacks["control_dependencies"] = []
        self.defaults.append(target)

    def expected(self):
        stacks, spec = self.stacks[self.defaults[-1]], tf.DeviceSpec()
        for name in itertools.takewhile(bool, reversed(stacks["device"])):
            spec = tf.DeviceSpec.from_string(name).make_merged_spec(spec)
        controls = list(dict.fromkeys(stacks["control_dependencies"]))
        return self.defaults[-1], stacks["name_scope"], spec.to_string(), controls


class Actor:
    """A task: a context of its own, on one thread's event loop."""

    def __init__(self, thread, loop, context, inherited=()):
        self.thread, self.loop, self.context = thread, loop, context
        self.inherited, self.own = list(inherited), []

    @property
    def entries(self):
        return self.inherited + [entry for entry, _ in self.own]

    def do(self, job):
        async def task():
            return job()

        def run():
            return self.loop.run_until_complete(
                self.loop.create_task(task(), context=self.context)
            )

        return self.thread.submit(run).result()


class Scopes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.graphs = [tf.Graph() for _ in range(PLAIN + FUNCTION)]
        self.gates = []
        for index, graph in enumerate(self.graphs):
            graph._building_function = index >= PLAIN
            with graph.as_default():
                self.gates.append([tf.no_op(), tf.no_op()])
        self.actors, self.threads = [], []
        self._start_thread(contextvars.Context())

    def _start_thread(self, context):
        self.threads.append((ThreadPoolExecutor(1), asyncio.new_event_loop()))
        self.actors.append(Actor(*self.threads[-1], context))
        self.actors[-1].do(self.graphs[0].as_default().__enter__)

    def _actor(self, index):
        return self.actors[index % len(self.actors)]

    @rule(parent=actors)
    def start_a_thread_that_inherits_the_context(self, parent):
        if len(self.threads) < 3:
            self._start_thread(self._actor(parent).do(contextvars.copy_context))

    @rule(parent=actors)
    def start_a_task(self, parent):
        a = self._actor(parent)
        if len(self.actors) < 5:
            context = a.do(contextvars.copy_context)
            self.actors.append(Actor(a.thread, a.loop, context, a.entries))

    @rule(index=actors, entry=entries)
    def enter(self, index, entry):
        actor, (kind, target, value) = self._actor(index), entry
        if kind == "init_scope":
            target = next(g for g in Model(actor.entries).defaults[::-1] if g < PLAIN)
            scope = tf.init_scope()
        elif kind == "as_default":
            scope = self.graphs[target].as_default()
        elif kind == "control_dependencies" and value is not None:
            scope = self.graphs[target].control_dependencies(
                [self.gates[target][value]]
            )
        else:
            scope = getattr(self.graphs[target], kind)(value)

        def block():
            with scope:
                yield

        generator = block()
        actor.do(generator.__next__)
        actor.own.append(((kind, target, value), generator))

    @rule(
        index=actors,
        which=st.integers(0, 20),
        how=st.sampled_from(["end", "close", "raise"]),
    )
    def leave_any(self, index, which, how):
        actor = self._actor(index)
        if not actor.own:
            return
        _, generator = actor.own.pop(-1 - which % len(actor.own))

        def leave():
            try:
                if how == "raise":
                    generator.throw(KeyError)
                return generator.close() if how == "close" else next(generator, None)
            except KeyError:
                return "raised"

        assert actor.do(leave) == ("raised" if how == "raise" else None)

    @invariant()
    def each_task_sees_its_own_scopes(self):
        def look():
            op = tf.no_op()
            index = self.graphs.index(v1.get_default_graph())
            controls = list(map(self.gates[index].index, op.control_inputs))
            return index, op.name[: op.name.rfind("/") + 1], op.device, controls

        for actor in self.actors:
            assert actor.do(look) == Model(actor.entries).expected()

    def teardown(self):
        for actor in self.actors:
            for _, generator in actor.own:
                actor.do(generator.close)
        for thread, loop in self.threads:
            thread.shutdown()
            loop.close()


TestScopes = Scopes.TestCase
TestScopes.settings = settings(
    max_examples=150,
    stateful_step_count=40,
    derandomize=True,
    deadline=None,
    database=None,
)
