"""Token ids in, token ids out: the scheduler, the beam search and the back end."""
