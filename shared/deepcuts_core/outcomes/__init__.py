"""What ties a listen to the response that led to it."""
