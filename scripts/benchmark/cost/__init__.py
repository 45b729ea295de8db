"""Measures which show that cost follows the work in hand, and not the history."""
