"""Scenes, sprites and character cells, independent of Textual."""
