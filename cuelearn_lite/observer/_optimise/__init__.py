"""The numerical machinery of the listener fits, which solves many small problems at once."""
