"""An order from its purchase to its use, in the present build and in a release."""
