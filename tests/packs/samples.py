"""Small packs on disk."""

import json
import zipfile


def format_lake(name, map_text="SG"):
    return f'game = "lake"\nname = "{name}"\nslip = 0\nmap = "{map_text}"\n'


def write_pack(directory, level_texts, manifest_suffix="", name="Ponds"):
    """`level_texts` is by file name. A text of None lists the file without writing it."""
    directory.mkdir(parents=True, exist_ok=True)
    manifest = f'format = 1\nname = "{name}"\nlevels = {json.dumps(list(level_texts))}\n'
    (directory / "pack.toml").write_text(manifest + manifest_suffix, "utf-8")
    for file_name, text in level_texts.items():
        if text is not None:
            (directory / file_name).parent.mkdir(exist_ok=True)
            (directory / file_name).write_text(text, "utf-8")
    return directory


def write_three_level_pack(directory):
    """The playing order is not the alphabetical one, and the middle level is invalid."""
    texts = {"c.toml": format_lake("First"), "b.toml": "game = ", "a.toml": format_lake("Last")}
    return write_pack(directory, texts)


def zip_directory(directory, prefix="", compression=zipfile.ZIP_DEFLATED):
    path = directory.with_suffix(".zip")
    with zipfile.ZipFile(path, "w", compression) as archive:
        for file in sorted(directory.rglob("*")):
            archive.write(file, prefix + file.relative_to(directory).as_posix())
    return path
