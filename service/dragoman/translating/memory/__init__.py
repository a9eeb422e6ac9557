"""Translation memory: approved translations, which win over the model."""
