"""A linear SVM for each label, fitted for many labels at once."""
