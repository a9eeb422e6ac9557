"""Plumbing that every layer may use: files, language codes and threads."""
