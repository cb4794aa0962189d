"""Cost-sensitive label embedding with multidimensional scaling."""
