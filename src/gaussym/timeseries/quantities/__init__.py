"""One module for each kind of question about a process. `Moments` reads the question."""
