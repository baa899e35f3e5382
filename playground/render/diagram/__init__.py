"""An MDP as a diagram of boxes and arrows."""
