"""The entry point that the launcher starts. It never sets anything up, so it cannot recurse."""

from playground.cli.main import main

if __name__ == "__main__":
    main()
