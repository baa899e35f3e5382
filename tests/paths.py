"""The directories that tests read."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "docs" / "examples"
SAMPLES = ROOT / "tests" / "samples"
MAPS = ROOT / "tests" / "formats" / "maps"
