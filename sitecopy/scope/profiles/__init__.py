"""What is known about a site's software, as data. docs/reference/profiles.md has the format."""
