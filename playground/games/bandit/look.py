"""The presentation of a bandit. The means stay hidden until the episode ends."""

from collections.abc import Sequence

from playground.games.action_picker import build_numbered_controls, move_action_pointer
from playground.games.bandit.rules import Bandit
from playground.games.level import Look
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.render.arms import ArmsScene
from playground.render.choices import build_choices
from playground.render.overlay import Overlay

MAX_SHOWN_STEP_COUNT = 5000  # the latest ones, which bounds the time to draw a long episode


class BanditLook[S](Look[S]):
    is_continuing = True

    def __init__(self, bandit: Bandit[S]) -> None:
        self.bandit = bandit
        self.controls, self.controls_hint, self.labels = build_numbered_controls(bandit.actions)
        self.rules = (
            "Each day, pick an arm with its number, with the arrows and Enter, or with the mouse."
            " Each arm has a stochastic reward with a hidden mean, and you see only the rewards"
            " that you get. Explore to find the best arm, or exploit the best so far?\n"
            "The means are shown at the end, with the regret: the expected reward that you lost"
            " by not picking the best arm every day."
        )
        if bandit.mean_std:
            self.rules += "\nThe means are drawn afresh for each episode."
        elif bandit.is_shuffled:
            self.rules += "\nThe arms are shuffled before each episode."

    def scene(
        self,
        state: S,
        step: Step[S] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> ArmsScene:
        return self.build_history_scene(state, [] if step is None else [step], overlay, pointer)

    def build_episode_scene(
        self, episode: Episode[S], overlay: Overlay | None = None, pointer: int | None = None
    ) -> ArmsScene:
        overlay = overlay or (Overlay() if episode.is_over else None)
        return self.build_history_scene(episode.state, episode.history, overlay, pointer)

    def build_history_scene(
        self,
        state: S,
        steps: Sequence[Step[S]],
        overlay: Overlay | None,
        pointer: int | None = None,
    ) -> ArmsScene:
        """Any overlay, even an empty one, reveals the distributions."""
        arms = build_choices(self.labels, overlay, 0, pointer, steps[-1].action if steps else None)
        rewards: list[list[float]] = [[] for _ in arms]
        for step in steps[-MAX_SHOWN_STEP_COUNT:]:
            rewards[step.action].append(step.reward)
        distributions = () if overlay is None else self.bandit.get_distributions(state)
        return ArmsScene(arms, rewards, distributions)

    def describe(self, state: S) -> str:
        return "the only state"

    def narrate(self, step: Step[S]) -> str:
        return f"picked {self.bandit.actions[step.action]}"

    def describe_ending(self, episode: Episode[S]) -> str:
        means = [mean for mean, _ in self.bandit.get_distributions(episode.state)]
        best_mean = max(means)
        regrets = [best_mean - means[step.action] for step in episode.history]
        best_name = self.bandit.actions[means.index(best_mean)]
        return (
            f"{best_name} was best, with a mean of {best_mean:.4g}."
            f" Picked the best on {regrets.count(0):,} of {len(regrets):,} days: a regret of"
            f" {sum(regrets):,.6g}."
        )

    def move_pointer(self, pointer: int | None, arrow: str, state: S) -> int:
        return move_action_pointer(range(len(self.labels)), pointer, arrow)

    def list_title_settings(self) -> list[str]:
        return ["shuffled"] * self.bandit.is_shuffled + ["random means"] * bool(
            self.bandit.mean_std
        )
