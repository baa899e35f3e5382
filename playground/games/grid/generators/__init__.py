"""Seeded generators of lakes and mazes."""
