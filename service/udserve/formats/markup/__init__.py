"""HTML and XML: the text that they hold, and where it lies in the source."""
