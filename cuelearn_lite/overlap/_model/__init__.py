"""From a formula and a table to design matrices, and from draws to predictions."""
