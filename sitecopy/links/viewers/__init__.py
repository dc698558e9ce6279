"""What the viewers of libraries and museums load: IIIF, Deep Zoom and Zoomify images, and PDFs."""
