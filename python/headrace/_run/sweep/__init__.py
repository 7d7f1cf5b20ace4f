"""The loop: check everything, then run trials in shuffled rounds."""
