"""What a server stores: keys, usage, glossaries, memories and document jobs.

`location`, `key_marks`, `records` and `exceptions` are light. The rest import SQLAlchemy, so a
server loads them only once it has something to store.
"""
