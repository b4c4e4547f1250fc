"""Tables as people save them: finding the header, and reading headings, numbers and dates."""
