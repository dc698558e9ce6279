"""A copy as a ZIM file, a book for Kiwix: its folder, packed by the program zimwriterfs."""
