"""Fetches hosted films with the program yt-dlp."""
