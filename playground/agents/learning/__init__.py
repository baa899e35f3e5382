"""Learning from experience alone.

A `Run` (run.py) has a `Trainer` (trainer.py) advance a `Learner` (learner.py). Start reading at
algorithms/q_learning.py. tabular/ has the loop that feeds it, and user/ adapts users' code.
"""
