"""Figures made for one point in the book, with its cues, ranges and wording built in."""
