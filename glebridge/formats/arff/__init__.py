"""The ARFF format: its grammar, dialects, rows and writer, and files of scores."""
