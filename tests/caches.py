"""Caches for two deterministic computations that hundreds of tests repeat with equal inputs."""

import copy
import dataclasses
import hashlib

import numpy as np
from textual.css import stylesheet

from playground.mdp.solver import optimal

BOARD_STATE_COUNT = 3**9  # of tic-tac-toe


def hash_model(model):
    digest = hashlib.sha256()
    for field in dataclasses.fields(model):
        if (array := getattr(model, field.name)) is not None:
            digest.update(np.ascontiguousarray(array))
    return digest.digest()


def cache_board_solutions(monkeypatch):
    """Solve each distinct tic-tac-toe model once. Each caller gets its own copy of the result."""
    solve_undiscounted, results = optimal.solve_undiscounted, {}

    def solve_once(task):
        if task.model.state_count != BOARD_STATE_COUNT:
            return solve_undiscounted(task)
        key = hash_model(task.model), task.options, task.refine
        if key not in results:
            results[key] = solve_undiscounted(task)
        return copy.deepcopy(results[key])

    monkeypatch.setattr(optimal, "solve_undiscounted", solve_once)


def cache_parsed_css(monkeypatch):
    """Textual caches parsed rules within one app. This shares them among apps with one theme."""
    parse_rules, rule_sets = stylesheet.Stylesheet._parse_rules, {}

    def parse_once(sheet, css, **options):
        key = css, frozenset(options.items()), frozenset(sheet._variables.items())
        if key not in rule_sets:
            rule_sets[key] = parse_rules(sheet, css, **options)
        return rule_sets[key]

    monkeypatch.setattr(stylesheet.Stylesheet, "_parse_rules", parse_once)
