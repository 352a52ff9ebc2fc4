"""`newstide demo`: the bundled example study."""
