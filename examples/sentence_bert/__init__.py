"""The parts of examples/embed.py: a model's folder, its tokenizer and its network."""
