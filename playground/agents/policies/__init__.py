"""Policies from users' code, tables and saved agents."""
