"""Games of marks in a line: Tic-Tac-Toe, Connect Four, Gomoku and every other board size."""
