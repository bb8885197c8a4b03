"""Thin replacements for the most used parts of `tf.contrib`."""

from scopes import _namespaces

__getattr__, __dir__ = _namespaces.attach(
    __name__,
    "framework layers opt rnn training",
    computed=_namespaces.modules("distributions", "scopes.compat.v1"),
)
