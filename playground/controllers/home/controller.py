"""The home screen's selection, the player's progress, and the preview of the selected level."""

from pathlib import Path

from playground.controllers.home.sections import (
    RANDOM_TITLE,
    Item,
    Section,
    create_user_pack_section,
    list_sections,
    list_user_pack_sections,
)
from playground.controllers.jobs import Job
from playground.controllers.level_preview import LevelPreview
from playground.controllers.protocol import ControllerHost
from playground.mdp.episode import generate_seed
from playground.packs.pack import Pack
from playground.packs.progress import forget_pack, load_progress, remember_pack

type SectionKey = tuple[str, Path | None]


class HomeController:
    """The first frame reads only the levels of the first incomplete pack."""

    def __init__(self, host: ControllerHost) -> None:
        self._host, self._seed = host, generate_seed()
        self.sections, self.progress = list_sections(self._seed), load_progress()
        self.star_count = 0
        incomplete_indices = (
            index
            for index, section in enumerate(self.sections)
            if self._find_next_index(section) is not None
        )
        self.section_index = next(incomplete_indices, 0)
        self._item_indices: dict[SectionKey, int] = {}
        self.preview = LevelPreview(host)
        self._survey_job = Job(host.job_runner)
        self._update_section_progress()

    @property
    def section(self) -> Section:
        return self.sections[self.section_index]

    @property
    def items(self) -> list[Item]:
        return self.section.items

    @property
    def item_index(self) -> int:
        index = self._item_indices.get(_get_key(self.section), self.next_index or 0)
        return min(index, len(self.items) - 1)

    @property
    def selected_item(self) -> Item:
        return self.items[self.item_index]

    def is_complete(self, item: Item) -> bool:
        return item.pack_level is not None and self.progress.is_complete(item.pack_level)

    def select_section(self, index: int) -> None:
        self.section_index = index % len(self.sections)
        self._update_section_progress()
        self.preview.start_loading(self.selected_item.load_level)

    def select_item(self, index: int) -> None:
        self._item_indices[_get_key(self.section)] = index % len(self.items)
        self.preview.start_loading(self.selected_item.load_level)

    def select_pack(self, pack: Pack) -> None:
        """List `pack` from now on, and show it."""
        remember_pack(pack)
        path = pack.path if pack.is_built_in else pack.path.resolve()
        if not pack.is_built_in:
            others = [section for section in self.sections if section.path != path]
            self.sections = [*others, create_user_pack_section(path)]
        paths = [section.path or (section.pack and section.pack.path) for section in self.sections]
        self.select_section(paths.index(path))
        self.start_survey()

    def forget_pack(self) -> None:
        if (path := self.section.path) is not None:
            forget_pack(path)
            self._survey_job.cancel()
            self.sections.remove(self.section)
            self.select_section(self.section_index - 1)
            self._host.show_notification(f"{path} is no longer listed. Its files are unchanged.")

    def reload_sections(self) -> None:
        """Pick up new records, levels and agents. After a completed task, select the next level."""
        item, section, previous = self.selected_item, self.section, self.progress
        user_sections = [
            create_user_pack_section(section.path) if other is section and section.path else other
            for other in self.sections
            if other.path is not None
        ]
        self.progress, item_index = load_progress(), self.item_index
        self._replace_sections(list_sections(self._seed) + user_sections)
        keys = [(other.name, other.agent_path) for other in self.items]
        if (
            self.progress.completed_tasks != previous.completed_tasks
            and self.next_index is not None
        ):
            item_index = self.next_index
        elif (key := (item.name, item.agent_path)) in keys and keys[item_index:][:1] != [key]:
            item_index = keys.index(key)
        self.select_item(min(item_index, len(keys) - 1))
        self.start_survey()

    def regenerate_random_levels(self) -> None:
        self._seed = generate_seed()
        self.sections = list_sections(self._seed) + [s for s in self.sections if s.path is not None]
        self.select_section([section.title for section in self.sections].index(RANDOM_TITLE))

    def start_survey(self) -> None:
        """In the background, read the user's packs and count the stars of every section."""
        fixed_sections, records = (
            [s for s in self.sections if s.path is None],
            self.progress.records,
        )

        def survey_sections(_: object) -> tuple[list[Section], int]:
            user_sections = list_user_pack_sections()
            # Reading the items caches them, so a large pack's tab then opens at once.
            sections = user_sections + (fixed_sections if records else [])
            fingerprints = {item.fingerprint for section in sections for item in section.items}
            stars = (records[key].stars or 0 for key in fingerprints & records.keys())
            return user_sections, sum(stars)

        self._survey_job.start(survey_sections, self._apply_survey)

    def _apply_survey(self, result: tuple[list[Section], int]) -> None:
        user_sections, self.star_count = result
        key = _get_key(self.section)
        if self.section.path is not None and key not in map(_get_key, user_sections):
            user_sections.append(self.section)  # the user directory may be read-only
        self._replace_sections([s for s in self.sections if s.path is None] + user_sections)
        self._host.redraw_text()

    def _replace_sections(self, sections: list[Section]) -> None:
        key, keys = _get_key(self.section), list(map(_get_key, sections))
        self.sections = sections
        self.section_index = (
            keys.index(key) if key in keys else min(self.section_index, len(keys) - 1)
        )
        self._update_section_progress()

    def _update_section_progress(self) -> None:
        pack = self.section.pack
        self.next_index = self._find_next_index(self.section)  # of the level to play next
        self.completed_count = 0 if pack is None else self.progress.count_completed(pack)

    def _find_next_index(self, section: Section) -> int | None:
        level = None if section.pack is None else self.progress.find_next_level(section.pack)
        return None if level is None else level.index


def _get_key(section: Section) -> SectionKey:
    """A user's pack is identified by its path, since its name can be edited."""
    return ("", section.path) if section.path else (section.title, None)
