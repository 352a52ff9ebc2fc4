"""`newstide label`: seed-word categories."""
