"""What `dragoman train` does around the trainer: it reads memories, holds back, and scores."""
