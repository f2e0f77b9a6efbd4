"""What listeners did with each variant's recommendations, and which variant won."""
