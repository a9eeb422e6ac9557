"""Joins the text layer to one sentence translator, with a cache between them."""
