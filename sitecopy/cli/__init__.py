"""The `sitecopy` command."""
