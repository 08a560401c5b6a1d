"""The local page on which a contributor confirms, removes and draws the boxes on scans."""
