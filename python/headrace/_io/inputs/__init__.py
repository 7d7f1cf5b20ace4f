"""A user's file, parsed once into columns that trials map."""
