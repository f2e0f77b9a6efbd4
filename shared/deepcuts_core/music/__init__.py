"""How names, credits, titles and codes are compared."""
