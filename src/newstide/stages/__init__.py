"""Each stage reads its inputs, calls the layers below and writes one artifact."""
