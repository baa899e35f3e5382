"""Size limits on inputs. A larger input is rejected before it is built."""

from playground.errors import InputError

MB = 2**20

# Levels
LEVEL_FILE_BYTES = 32 * MB
TOML_ITEMS = 1_000_000
NESTING = 20
MAP_SIDE = 2048
MAP_LINES = 8 * MAP_SIDE  # of a plain map's file, which may be double-spaced and have a title
COLLECTION_LINES = 500_000  # of a file of Sokoban puzzles
TILES = 10_000
GRID_OBJECTS = 4096  # each of boxes, enemies and tiles that can be eaten
GATE_KINDS = 30
STATES = 2**22
STATE_FIELDS = 2**27  # enumerated states times the integers in each
ACTIONS = 10_000
PAIRS = 2**22  # of a state and an action, in a graph
OUTCOMES = 40_000_000
MAX_STEPS = 10**9
REWARD = 1e12
BOARD_SIDE = 15
SIMULATIONS = 100_000_000  # of a tree search, for one move
TOURNAMENT_POLICIES = 50  # the code of each has a process
TOURNAMENT_GAMES = 50_000_000

# Packs
PACK_LEVELS = 1000
PACK_MANIFEST_BYTES = 1 * MB
PACK_ZIP_BYTES = 64 * MB
PACK_ZIP_ENTRIES = 5000
PACK_UNPACKED_BYTES = 256 * MB

# Tables and saved agents
TABLE_FILE_BYTES = 512 * MB
TABLE_TEXT_BYTES = 256 * MB
TABLE_CELLS = 20_000_000  # of a table that is stored as text or as lists
TABLE_LINES = 4_200_000  # a row for each state, plus a header
TABLE_ARRAYS = 50_000  # in an .npz file
SCHEDULE = 2**28  # states times steps, in the policy for a horizon

# Recordings, training and sweeps
RECORDING_FILE_BYTES = 64 * MB
WATCHED_EPISODES = 1000  # the latest ones, which `watch` keeps for each policy
WATCHED_STEPS = 50_000  # in all those episodes
TRAINING_STEPS = 10**15
PLANNING_STEPS = 1000
LOOKAHEAD_STEPS = 10_000  # n, in an n-step return
PREDICTION_RUNS = 1_000_000
CURVE_POINTS = 10_000_000  # a prediction's episodes, or a bandit learner's steps in an episode
NETWORK_PARAMETERS = 2**24
BATCH_SAMPLES = 1_000_000  # of a minibatch or a rollout
EXPERIENCE_BYTES = 1024 * MB  # of a replay buffer, and of a batch with each layer's values
SWEEP_RUNS = 100_000

# Pictures. Larger inputs are simplified, and not rejected.
GIF_FRAMES = 600
PICTURE_STEPS = 100_000  # of the episode that `render` runs
TRAJECTORY_STEPS = 5000  # distinct ones, drawn as arrows
VECTOR_MAP_SIDE = 256  # cells, in an SVG or a PDF
FIGURE_TILE_KINDS = 200  # that get their sprites


def require_within(count: int, limit: int, noun: str, fix_hint: str) -> None:
    """Raise InputError if `count` exceeds `limit`. `noun` names the items, in the plural."""
    if count > limit:
        amount = f"{count:,}" if count < 10**15 else f"about 2^{count.bit_length() - 1}"
        raise InputError(f"{amount} {noun} is past the limit of {limit:,}. {fix_hint}")
