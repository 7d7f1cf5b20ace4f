"""One model of a table, a writer for each format, and the tables of a run's results."""
