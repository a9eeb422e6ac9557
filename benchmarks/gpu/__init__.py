"""`make gpu-report`: everything that needs a GPU, in one run on a machine without a network."""
