"""The rehearsal of an upgrade that `scripts/upgrade` runs."""
