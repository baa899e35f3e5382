"""A stateful policy: it follows the wall on its left."""

UP = 3  # left, down, right, up: the next action is a quarter turn to the left


class WallFollower:
    def reset(self):
        self.heading = UP

    def predict(self, state):
        return self.heading

    def observe(self, state, action, reward, next_state, terminated):
        is_blocked = next_state == state
        self.heading = (action - 1 if is_blocked else action + 1) % 4


policy = WallFollower()
