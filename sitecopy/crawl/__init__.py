"""One run's steps: classify an answer, record it, follow its links, close the run."""
