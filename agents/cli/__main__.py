"""`python -m agents.cli` is `ft-gym`."""

from agents.cli import main

if __name__ == "__main__":
    main()
