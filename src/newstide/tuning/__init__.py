"""`newstide tune` and `newstide compare`: trial fits that never become the study's model."""
