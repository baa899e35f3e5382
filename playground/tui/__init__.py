"""The screens: layout and keys, over the controllers."""

import os

# Textual reads these settings once, on import. It repaints on a timer, and at its default of 60
# frames per second a key press just after a frame would wait up to 33 ms for the next.
os.environ.setdefault("TEXTUAL_FPS", "1000")

# These TERM values declare only 16 colours, though the terminals that use them support 256.
if os.environ.get("TERM") in ("xterm", "screen", "tmux") and not os.environ.get("COLORTERM"):
    os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "256")
