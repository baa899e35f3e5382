"""Exact policy evaluation."""
