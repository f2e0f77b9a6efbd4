"""musicnn (Pons and Serra, 2019), a tagger that was trained on the Million Song Dataset."""
