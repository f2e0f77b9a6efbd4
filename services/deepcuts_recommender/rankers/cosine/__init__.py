"""The cosine between tracks' TF-IDF profiles."""
