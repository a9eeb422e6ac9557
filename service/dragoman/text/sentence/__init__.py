"""Takes one sentence through the model: masking, checking, retrying and unmasking."""
