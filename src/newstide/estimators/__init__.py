"""scikit-learn estimators over the text and model layers."""
