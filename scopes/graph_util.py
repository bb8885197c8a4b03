"""Tools for stored graphs."""

from scopes.importer import import_graph_def
