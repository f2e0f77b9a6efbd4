"""Hears which language a track is sung in, or that it is an instrumental, with Whisper."""
