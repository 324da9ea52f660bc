"""What all the packages share: errors, records, pages, workers and the writing of files."""
