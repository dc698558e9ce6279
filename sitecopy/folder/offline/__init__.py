"""What lets a saved page's scripts work from disk: the runtime, and the files that it reads."""
