"""The rules again, on lists of characters, sharing no code with the game."""

from hypothesis import strategies as st

from playground.games.tictactoe.rules import Position, Rules


class ReferenceBoard:
    def __init__(self, rules):
        self.rules, self.mark = rules, "X"
        self.cells = [["."] * rules.columns for _ in range(rules.rows)]
        self.winner = None

    def list_actions(self):
        if self.winner:
            return []
        rows = self.cells[:1] if self.rules.gravity else self.cells
        return [i for i, cell in enumerate(cell for row in rows for cell in row) if cell == "."]

    def play_action(self, action):
        row, column = divmod(action, self.rules.columns)
        while self.rules.gravity and self.get_cell(row + 1, column) == ".":
            row += 1
        self.cells[row][column] = self.mark
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            line = "".join(
                self.get_cell(row + i * down, column + i * right) for i in range(-15, 16)
            )
            if self.mark * self.rules.line_length in line:
                self.winner = self.mark
        self.mark = "O" if self.mark == "X" else "X"

    def get_cell(self, row, column):
        is_inside = 0 <= row < self.rules.rows and 0 <= column < self.rules.columns
        return self.cells[row][column] if is_inside else "#"

    @property
    def text(self):
        return "/".join(map("".join, self.cells))

    @property
    def position(self):
        return parse_board(self.text, self.mark)


def parse_board(text, mark):
    """Return the position from the point of view of `mark`."""
    cells = text.replace("/", "")
    marks = {m: sum(2**i for i, cell in enumerate(cells) if cell == m) for m in "XO"}
    return Position(marks.pop(mark), *marks.values())


@st.composite
def draw_rules(draw, max_side=15):
    rows, columns = draw(st.integers(1, max_side)), draw(st.integers(1, max_side))
    line_length = draw(st.integers(1, min(max(rows, columns), 6)))
    return Rules(rows, columns, line_length, draw(st.booleans()))


def to_keys(rules):
    return {key: getattr(rules, key) for key in ("rows", "columns", "line_length", "gravity")}
