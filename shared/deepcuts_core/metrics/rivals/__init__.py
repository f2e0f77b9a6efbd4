"""The strongest simple rankers, which the blend must beat to be worth its cost."""
