"""What a graph means and how it runs. Private: import `scopes` instead."""

# `scopes` looks for this to tell us from a user's own module named `runtime`.
SERVES_SCOPES = True
