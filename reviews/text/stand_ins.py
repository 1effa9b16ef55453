"""What is kept in place of a routine call's contents."""

import hashlib
import re

STAND_IN = re.compile(r"\[[\d,]+ bytes, sha256 \w+\]")


def stand_in(text: str) -> str:
    content = text.encode(errors="surrogatepass")
    return f"[{len(content):,} bytes, sha256 {hashlib.sha256(content).hexdigest()[:16]}]"
