"""Reads policies and Q-tables in their common formats. No file is ever executed.

`reader` parses a file into arrays, lists and dicts, or a `Sheet`. `containers` and `columns`
find the table and its labels in those, and `headings` and `cells` parse them.
`agents.policies.layout` and `fitting` then map the table onto a level.
"""
