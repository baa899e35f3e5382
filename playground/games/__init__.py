"""The games. Each has rules, a look and one line in `registry`.

`keys` validates a level's document, and `level` defines what a game builds from it.
"""
