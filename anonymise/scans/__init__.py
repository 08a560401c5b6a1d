"""Scans: OCR suggests boxes, a person confirms them, and surrogates are burnt in."""
