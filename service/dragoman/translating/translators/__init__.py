"""Things that translate sentences. `interface.py` says what each must offer."""
