"""Characters to tokens, sentences and multi-word tokens."""
