"""Reads a map that has no level keys, in any of its common text formats."""
