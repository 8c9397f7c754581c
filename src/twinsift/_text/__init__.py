"""From text to tokens, shingles, terms and main text."""
