"""`deepcuts demo`, and the fictional catalogue that it runs on."""
