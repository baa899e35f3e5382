"""What the neural algorithms share. The algorithms themselves are in ../algorithms/."""
