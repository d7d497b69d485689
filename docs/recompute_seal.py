"""Recomputes every seal of an audit pack, as docs/seal.md defines it: python recompute_seal.py PACK"""

import json
import struct
import sys
from collections import Counter, defaultdict
from hashlib import sha256
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

LINES_PER_BUCKET = 2**18
GROUP = ("entity_id", "source", "accounting_date", "account", "cost_center", "currency")
NUMBERS = ("line_no", "counterparty_id", "debit_minor", "credit_minor", "debit_lcy_minor", "credit_lcy_minor")


def sized(line, names):
    return b"".join(struct.pack(">I", len(text)) + text for text in (str(line[n]).encode() for n in names))


def read(paths):
    for batch in (batch for path in paths for batch in pq.ParquetFile(path).iter_batches()):
        yield from zip(batch.to_pylist(), batch["event_ts"].cast(pa.int64()).to_pylist(), strict=True)


def section_figures(files, section):
    paths = [path for name, path in files.items() if name.startswith(f"lines-{section['name']}.")]
    day_sizes = Counter(line["accounting_date"] for line, _ in read(paths))
    groups, days, debit, credit = defaultdict(list), defaultdict(list), 0, 0
    for line, instant in read(paths):
        tx_id = getattr(line["tx_id"], "bytes", line["tx_id"])
        high, low = struct.unpack(">QQ", tx_id)
        buckets = section["buckets"] or 1 + day_sizes[line["accounting_date"]] // LINES_PER_BUCKET
        part = (high ^ low) % buckets if line["source"] == "OPERATION" else (tx_id, line["line_no"] >> 16)
        fixed = struct.pack(">q16sI5q", instant, tx_id, *(line[name] for name in NUMBERS))
        group = groups[line["accounting_date"], sized(line, GROUP), part]
        group.append(fixed + sized(line, ("reference", "description")))
        debit, credit = debit + line["debit_lcy_minor"], credit + line["credit_lcy_minor"]
    for (day, heading, _), lines in groups.items():
        days[day].append(sha256(heading + b"".join(sorted(lines))).digest())
    day_digests = [sha256(b"".join(sorted(days[day]))).digest() for day in sorted(days)]
    count, digest = sum(map(len, groups.values())), sha256(b"".join(day_digests)).hexdigest()
    return {"line_count": count, "debit_minor": debit, "credit_minor": credit, "digest": digest}


def check(pack, manifest):
    files = {name: pack / entry["key"] for name, entry in json.loads((pack / manifest).read_bytes()).items()}
    text = files["seal.json"].read_bytes()
    seal, seal_hash = json.loads(text), sha256(text).hexdigest()
    found = [section_figures(files, section) for section in seal["sections"]]
    wrong = [s["name"] for s, figures in zip(seal["sections"], found, strict=True) if s != s | figures]
    month = {name: sum(f[name] for f in found) for name in ("line_count", "debit_minor", "credit_minor")}
    month["digest"] = sha256("".join(figures["digest"] for figures in found).encode()).hexdigest()
    wrong += [name for name, value in month.items() if seal[name] != value]
    for name, digest in seal["documents"].items():
        content = files[name].read_bytes().replace(seal_hash.encode(), b"SEAL-HASH".center(64, b"-"))
        wrong += [name] if sha256(content).hexdigest() != digest else []
    names = [
        f"attachment-{sha256(files[name].read_bytes()).hexdigest()}" for name in files if "attachment" in name
    ]
    for voucher in json.loads(files["vouchers.json"].read_bytes()):
        wrong += [
            each["file"] for each in voucher["attachments"] if f"attachment-{each['sha256']}" not in names
        ]
    if seal["previous"] and seal["period"] > index["from"] and seal["previous"] not in checked:
        wrong.append("previous")
    checked.add(seal_hash)
    verdict = f"DIFFERS: {', '.join(wrong)}" if wrong else "ok"
    print(seal["entity"]["id"], seal["period"], f"r{seal['revision']}", seal_hash, verdict)
    return not wrong


def check_group(pack, manifest):
    files = {name: pack / entry["key"] for name, entry in json.loads((pack / manifest).read_bytes()).items()}
    hashes = {name: sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
    seal = json.loads(files["seal.json"].read_bytes())
    wrong = [name for name, digest in seal["documents"].items() if hashes.get(name) != digest]
    wrong += [entity for entity, seal_hash in seal["members"].items() if seal_hash not in checked]
    if (link := seal["previous"]) and link["period"] >= index["from"] and link["seal"] not in checked:
        wrong.append("previous")
    checked.add(hashes["seal.json"])
    verdict = f"DIFFERS: {', '.join(wrong)}" if wrong else "ok"
    print(seal["group"]["id"], seal["period"], f"r{seal['revision']}", hashes["seal.json"], verdict)
    return not wrong


pack, checked = Path(sys.argv[1]), set()
index = json.loads((pack / "pack.json").read_bytes())
results = [check(pack, key) for key in sorted(entry["key"] for entry in index["manifests"])]
results += [check_group(pack, key) for key in sorted(entry["key"] for entry in index.get("groups", []))]
sys.exit(0 if results and all(results) else 1)
