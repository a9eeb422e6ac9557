"""What all routes share: connections, parameters, keys, admission and refusals."""
