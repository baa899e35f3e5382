"""Readers and writers for levels, tables, saved agents, recordings and records."""
