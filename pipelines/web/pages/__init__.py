"""Each page, as the widgets that show its figures. None computes a figure of its own."""
