"""Downloads from news databases: a module for each layout."""
