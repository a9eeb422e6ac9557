"""Everything that knows a language: capitals, numbers, spelling and punctuation."""
