"""Finding a good setting in a fraction of a full sweep's time."""
