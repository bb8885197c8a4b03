"""The names of `distribute`, which load on first use."""

from runtime.distributed.security import Credentials
from scopes.distribute.launcher import launch
from scopes.distribute.server import Server
