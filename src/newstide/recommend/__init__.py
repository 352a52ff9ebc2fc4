"""`newstide recommend`: similar articles."""
