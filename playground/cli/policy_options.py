"""The options of the commands that take a policy or a learner, and their exit statuses."""

from functools import wraps

import click

from playground.cli.options import Command, Decorator, combine_options, level_key_option
lazy from playground.agents.learning.params import PARAMS
lazy from playground.agents.learning.registry import get_declared_settings
lazy from playground.agents.policies.unused_options import reject_unused_options

EXIT_PARTIAL_FAILURE = 2  # one of several policies or learners failed
EXIT_INTERRUPTED = 130  # 128 + SIGINT, as in shells


def learning_options(multiple: bool = False) -> Decorator:
    """Add an option for each declared setting. The command gets them by `Setting.name`."""
    options = []
    for setting in get_declared_settings().values():
        flags, metavar = (setting.name, *setting.flags), setting.metavar + ",..." * multiple
        is_multiple = multiple or setting is PARAMS
        options.append(
            click.option(*flags, multiple=is_multiple, metavar=metavar, help=setting.help)
        )
    return combine_options(*options)


def policy_options(command: Command) -> Command:
    """Add the options. The command gets `opponent`, and `policy_keywords`: a `PolicyOptions`."""

    @combine_options(
        level_key_option(
            "--opponent",
            "P",
            "random, perfect, mcts[:N], a probability of a random move, human, or any policy."
            " train, sweep and watch take self, and watch takes worst-case.",
        ),
        click.option(
            "--exact",
            is_flag=True,
            help="The code's result depends only on the state, so tabulate it.",
        ),
        click.option(
            "--table",
            type=click.Choice(["q", "probabilities"], case_sensitive=False),
            help="What a table's rows hold, if that is ambiguous.",
        ),
        click.option(
            "--action-order",
            metavar="A,B,...",
            help="How the policy numbers the actions, such as up,right,down,left.",
        ),
    )
    @wraps(command)
    def run_with_policy_options(**options: object) -> object:
        policy_keywords = {name: options.pop(name) for name in ("exact", "table", "action_order")}
        if "policies" not in options:  # any other command checks them with its policies
            reject_unused_options(policy_keywords, [options["opponent"]], "an --opponent")
        return command(policy_keywords=policy_keywords, **options)

    return run_with_policy_options
