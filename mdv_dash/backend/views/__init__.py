"""The numbers behind each view, as small records that the figures draw."""
