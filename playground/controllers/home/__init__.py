"""Selecting a level on the home screen."""
