"""What the learners with a Q-table share: exploration, defaults and a compilable loop."""
