"""Waiting lists and draws."""
