"""`newstide robust`: how far each topic's line depends on the model."""
