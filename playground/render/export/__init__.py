"""Scenes as files: figures through Matplotlib, and animations through Pillow."""
