"""Joins the text layer to the engine: tokenising, the sentence cache, and whole documents."""
