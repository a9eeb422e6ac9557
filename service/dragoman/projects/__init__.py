"""Keeps the translations of a folder up to date, by a three-way merge.

The three sides are what was written (the state), the source now, and the translation now.

1. No person's words vanish unreported. They stay, or a warning quotes them, or a copy is kept.
2. No passage stands under another's source. Where the files leave that open, the report says so.
3. A second run changes nothing, since a record is always taken from the file as it was written.

For each output, `document_slots` or `message_slots` lines the three sides up, `merge` decides what
each passage becomes, and `update` writes the file and checks it against the first rule.
"""
