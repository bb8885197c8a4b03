"""Tools for stored graphs."""

from scopes.importer import import_graph_def

__all__ = ["import_graph_def"]
