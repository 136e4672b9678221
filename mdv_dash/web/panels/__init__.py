"""One file per part of the screen, with its layout beside its callbacks."""
