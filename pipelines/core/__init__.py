"""Code that every layer shares: errors, time, text, vocabularies, settings and the data folder."""
