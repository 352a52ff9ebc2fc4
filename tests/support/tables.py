"""Tables as the bytes of a file."""

import io

from newstide.files.output import write_batches


def render(table, format):
    write_batches([table], format, content := io.BytesIO())
    return content.getvalue()
