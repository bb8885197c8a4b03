"""Makes sure that the package named `runtime` is ours, before anything uses it."""

import os

import runtime

if not getattr(runtime, "SERVES_SCOPES", False):
    raise ImportError(
        "scopes needs its own package named `runtime`, but that name now means "
        f"{getattr(runtime, '__file__', None) or runtime}. Rename that module."
    )

from runtime import sites

sites.hide(os.path.dirname(__file__))
