"""Whatever selects actions: policies, learners, and the players of a match."""
