"""Passes when /app/answer.txt is one of the references, apart from case and spacing."""
import json
import os
import re
import unicodedata
from decimal import Decimal

ANSWER = "/app/answer.txt"
MAX_BYTES = 2**20


def plain(text):
    # Not NFKC, which would make 2² the same as 22.
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())


def matches(answer, reference):
    # JSON does not keep how a number was spelled, as 1.50 or 2.0.
    if isinstance(reference, str):
        return answer == plain(reference)
    return bool(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]{1,3})?", answer)) and Decimal(answer) == reference


answer = ""
if os.path.isfile(ANSWER) and not os.path.islink(ANSWER) and os.path.getsize(ANSWER) <= MAX_BYTES:
    with open(ANSWER, encoding="utf-8-sig", errors="replace") as file:
        answer = file.read()
with open("/tests/references.json", encoding="utf-8") as file:
    references = json.load(file, parse_float=Decimal)
with open("/logs/verifier/reward.txt", "w") as file:
    file.write(str(int(any(matches(plain(answer), reference) for reference in references))))
