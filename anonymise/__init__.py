"""Finding the identifiers in a case and replacing them."""
