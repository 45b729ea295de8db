"""What `scripts/bench` and `scripts/upgrade` run, on private servers."""
