"""Reads the mirrors that other programs made: HTTrack projects and plain folders."""
