"""From HTML to text. No I/O."""
