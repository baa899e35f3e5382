from playground.controllers.home.controller import HomeController
from tests.controllers.host import FakeHost


def test_the_selection_stays_on_its_level_when_another_is_added(home):
    (level_directory := home / "levels").mkdir(parents=True)
    (level_directory / "b.toml").write_text('game = "lake"\nmap = "SG"')
    controller = HomeController(FakeHost())
    controller.select_section(-1)
    (level_directory / "a.toml").write_text('game = "lake"\nmap = "SFG"')
    controller.reload_sections()
    assert controller.item_index == 1
    assert controller.selected_item.name == "b"
