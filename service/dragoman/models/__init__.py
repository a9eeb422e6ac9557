"""What a model is: its architecture, weights and vocabulary, and how they are stored."""
