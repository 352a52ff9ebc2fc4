"""The local pages on which a person names topics (`curate`) and judges articles (`check`)."""
