"""Refuses `--exact`, `--table` and `--action-order` where no player can use them."""

from collections.abc import Iterable, Mapping

from playground.errors import InputError
lazy from playground.agents.policies.loader import BUILT_IN_POLICIES
lazy from playground.agents.policies.opponents import SELF, is_built_in_opponent, is_named_opponent
lazy from playground.agents.policies.worst_case import WORST_CASE


def reject_unused_options(
    options: Mapping[str, object], specs: Iterable[object], role: str = "a --policy"
) -> None:
    """`specs` are the job's policies and its opponent, where None is absent or the default.

    An option is accepted if any of them can use it. `role` names what the job can be given.
    """
    flags = ["--" + name.replace("_", "-") for name, value in options.items() if value]
    players = [spec for spec in specs if spec is not None]
    if not flags:
        return
    if not players:
        raise InputError(f"{flags[0]} is for {role}, and there is none. Leave it out.")
    if all(map(_is_built_in, players)):
        names = " or ".join(dict.fromkeys(map(str, players)))
        raise InputError(
            f"{flags[0]} is for your own code or table, and does not apply to {names}."
            " Leave it out."
        )


def _is_built_in(spec: object) -> bool:
    names = *BUILT_IN_POLICIES, "human", SELF, WORST_CASE
    return is_built_in_opponent(spec) or any(is_named_opponent(spec, name) for name in names)
