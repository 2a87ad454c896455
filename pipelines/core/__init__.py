"""What every layer shares: errors, time, text, words, settings and the data folder."""
