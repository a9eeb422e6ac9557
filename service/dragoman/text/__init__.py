"""Documents to plain sentences and back: segmenting, protected spans and markup."""
