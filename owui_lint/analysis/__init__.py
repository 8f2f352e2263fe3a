"""What a file contains, found without running it. Rules ask here instead of walking the tree."""
