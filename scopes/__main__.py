"""`python -m scopes`, which is the `scopes` command."""

from scopes.cli import main

if __name__ == "__main__":
    main()
