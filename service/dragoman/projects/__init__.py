"""Keeps the translations of a folder up to date, and keeps what people have corrected in them."""
