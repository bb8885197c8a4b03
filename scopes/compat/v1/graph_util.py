"""Tools for stored graphs."""

from scopes.importer import import_graph_def
from scopes.saving.freezing import convert_variables_to_constants, extract_sub_graph
