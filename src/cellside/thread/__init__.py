"""The thread: a tree of immutable messages, from which everything else derives."""
