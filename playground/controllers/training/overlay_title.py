"""The overlay's title, which answers a key at once although the overlay waits for a snapshot."""

from collections.abc import Mapping

from playground.controllers.overlays import OverlayKind
from playground.controllers.training.monitor import Snapshot

PENDING_TITLES: Mapping[OverlayKind | None, str] = {
    OverlayKind.GREEDY_ACTIONS: "policy…",
    OverlayKind.ACTION_VALUES: "action values…",
    OverlayKind.VISITS: "visits…",
    OverlayKind.ERRORS: "errors…",
}


def format_overlay_title(kind: OverlayKind | None, snapshot: Snapshot | None) -> str:
    if snapshot is None or snapshot.overlay_kind != kind:
        return PENDING_TITLES.get(kind, "")
    return "" if snapshot.overlay is None else snapshot.overlay.title
