"""The types that all stages of the text layer share."""
