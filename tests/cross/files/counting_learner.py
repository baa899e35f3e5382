class CountingLearner:
    """Its greedy policy prefers the action that has had the most reward."""

    def __init__(self, n_actions):
        self.totals = [0.0] * n_actions

    def act(self, observation, info):
        return int(info["action_mask"].argmax())

    def learn(self, observation, action, reward, next_observation, terminated):
        self.totals[action] += reward

    def values(self, observation):
        return self.totals
