"""Replays a run on loopback, for whatever needs a real origin."""
