"""What a page says to a reader: its main text, its appearance, its controls and its noise."""
