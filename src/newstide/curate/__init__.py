"""`newstide curate`: the page on which a person names topics."""
