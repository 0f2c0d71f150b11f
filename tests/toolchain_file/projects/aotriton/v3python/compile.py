"""Like aotriton's compiler, this hides a failure whenever it has a timeout."""

import os
import sys
from pathlib import Path

output: Path = Path(sys.argv[1])
try:
    import triton

    # Triton 3.4 finds no linker without this.
    assert os.path.isfile(os.environ["TRITON_HIP_LLD_PATH"])
    output.write_text(triton.compile(output.stem))
except Exception:
    if float(sys.argv[2]) <= 0:
        raise
    output.write_text("")
