"""Running one trial in a fresh process, under a malloc that is proved to serve it."""
