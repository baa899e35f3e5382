def policy(observation, info):
    return int(info["action_mask"].argmax())
