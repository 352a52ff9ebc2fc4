"""A topic's colour follows from its id alone, so it outlasts a refresh or a refit."""

# On light paper and on dark. Any two lie at least 0.08 apart in Oklab.
COLOURS = (
    ("#1f6fc0", "#5aa2f5"),
    ("#d9442a", "#f9714f"),
    ("#00948a", "#2ec7b7"),
    ("#cc8500", "#f2b134"),
    ("#8647c2", "#b183f0"),
    ("#3f8f23", "#67bd4a"),
    ("#db55a0", "#f58ac6"),
    ("#80522a", "#b98a62"),
    ("#2b9fe0", "#9adcff"),
    ("#971b47", "#dd5580"),
    ("#2c3480", "#7276e8"),
    ("#5f6b78", "#a9b2bd"),
)
