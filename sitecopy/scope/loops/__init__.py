"""One module for each kind of loop, and what they share. `scope.traps` puts them together."""
