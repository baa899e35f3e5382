"""Selects the trainer for each family of learners, which do not know their trainers."""

from playground.agents.learning.learner import Learner
from playground.agents.learning.trainer import Trainer
lazy from playground.agents.learning.bandit.learner import BanditLearner
lazy from playground.agents.learning.bandit.trainer import BanditTrainer
lazy from playground.agents.learning.linear.learner import LinearLearner
lazy from playground.agents.learning.linear.trainer import LinearTrainer
lazy from playground.agents.learning.neural.learner import NeuralLearner
lazy from playground.agents.learning.neural.trainer import NeuralTrainer
lazy from playground.agents.learning.prediction.learner import PredictionLearner
lazy from playground.agents.learning.prediction.trainer import PredictionTrainer
lazy from playground.agents.learning.stepwise import PythonTrainer, StepwiseLearner
lazy from playground.agents.learning.tabular.learner import TabularLearner
lazy from playground.agents.learning.tabular.trainer import TabularTrainer


def create_trainer(learner: Learner) -> Trainer:
    """Return the trainer that feeds experience to `learner`, which has been initialised."""
    match learner:
        case TabularLearner():
            return TabularTrainer(learner)
        case NeuralLearner():
            return NeuralTrainer(learner)
        case StepwiseLearner():
            return PythonTrainer(learner)
        case LinearLearner():
            return LinearTrainer(learner)
        case PredictionLearner():
            return PredictionTrainer(learner)
        case BanditLearner():
            return BanditTrainer(learner)
    raise TypeError(f"{type(learner).__name__} belongs to no family of learners that has a trainer")
