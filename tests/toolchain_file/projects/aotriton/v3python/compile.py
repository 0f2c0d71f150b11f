"""Like aotriton's compiler, this hides a failure whenever it has a timeout."""

import sys
from pathlib import Path

output: Path = Path(sys.argv[1])
try:
    import triton

    output.write_text(triton.compile(output.stem))
except Exception:
    if float(sys.argv[2]) <= 0:
        raise
    output.write_text("")
