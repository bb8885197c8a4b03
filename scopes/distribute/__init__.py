"""Servers, and clusters of them."""

from scopes import _namespaces

__getattr__, __dir__ = _namespaces.attach(__name__, "", "scopes.api.distribute")
