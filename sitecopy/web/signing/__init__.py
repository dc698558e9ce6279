"""The signature of a WACZ, and the keys that make and check it."""
