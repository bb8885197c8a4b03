"""The shared names that load on first use."""

from scopes.drawing import draw
from scopes.importer import import_graph_def
from scopes.module import Module
from scopes.ops.clip import clip_by_value
from scopes.scoping.current import current_scopes
from scopes.scoping.explain import explain
