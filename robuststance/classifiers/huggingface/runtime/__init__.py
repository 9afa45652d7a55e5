"""What needs torch: the weights, and the ways to run them."""
