"""A stand-in for NCBI on loopback, with its layout and its faults, and small GEO files."""

import gzip
import json
import re
import threading
import time
import zlib
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np

CHALLENGE = b"<!DOCTYPE html><html><script src='recaptcha/api.js'></script>Checking</html>"
FOLDERS = {"GSE": "series", "GPL": "platforms", "GDS": "datasets"}
SYMBOLS = ["TP53", "MYC", "EGFR", "KRT5", "HPN", "AMACR", "DDR1", "CXCL9"]
ENTREZ = ["7157", "4609", "1956", "3852", "3249", "23600", "780", "4283"]
PROBES = [f"{number}_at" for number in range(1000, 1008)]


class GeoServer(ThreadingHTTPServer):
    """`faults[path]` lists what happens to the next requests for it: a status, or a name."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.faults, self.requests = {}, defaultdict(list), []
        # With `ranges`, files can be resumed; `versions` says whether they then have an ETag.
        self.ranges, self.versions, self.bytes_sent = False, True, 0
        # E-utilities' summaries by id. Their faults are under "esearch" and "esummary".
        self.summaries, self.most_summaries = {}, 500

    @property
    def environment(self):
        base = f"http://127.0.0.1:{self.server_port}"
        return {
            "CDEP_OFFLINE": "0",
            "CDEP_GEO_URL": f"{base}/geo/",
            "CDEP_GEO_QUERY_URL": f"{base}/www/",
            "CDEP_GENE_INFO_URL": f"{base}/gene_info/",
            "CDEP_EUTILS_URL": f"{base}/eutils/",
            "CDEP_HALLMARK_URL": f"{base}/sets/h.gmt",
            "CDEP_REACTOME_URL": f"{base}/sets/R.gmt.zip",
            "no_proxy": "127.0.0.1",
        }

    @property
    def paths(self):
        return [path for _, path, _ in self.requests]

    def add(self, folder, name, content):
        """Serve a file where GEO keeps it, such as add("matrix", "GSE1_series_matrix.txt.gz")."""
        accession = re.match(r"[A-Z]+\d+", name)[0]
        bucket = accession[:3] + accession[3:-3] + "nnn"
        path = f"/geo/{FOLDERS[accession[:3]]}/{bucket}/{accession}/{folder}/{name}"
        return self.add_at(path, content)

    def add_series(self, *matrices, brief=True, **summary):
        """A series that a search finds: a matrix (as text) a platform, and its brief view."""
        headers = list(map(header_of, matrices))
        series, samples = headers[0][0], [sample for _, own in headers for sample in own]
        accession = series["geo_accession"]
        platforms = [dict(own[0])["platform_id"] for _, own in headers]
        for platform, text in zip(platforms, matrices, strict=True):
            name = f"{accession}-{platform}" if len(matrices) > 1 else accession
            self.add("matrix", f"{name}_series_matrix.txt.gz", text)
        if brief:
            self.add_at(brief_path(accession), "".join(map(brief_view, samples)))
        id_ = str(200_000_000 + int(accession[3:]))
        self.summaries[id_] = {
            "uid": id_,
            "accession": accession,
            "title": series["title"],
            "summary": series.get("summary", "Rheumatoid arthritis and tumours."),
            "gpl": ";".join(platform[3:] for platform in platforms),
            "taxon": dict(samples[0])["organism_ch1"],
            "gdstype": series.get("type", "Expression profiling by array"),
            "samples": [{"accession": dict(lines)["geo_accession"]} for lines in samples],
        } | summary

    def add_arthritis(self, data):
        """Three real series, and their platform."""
        folder = data / "studies" / "arthritis_geo"
        for path in sorted(folder.glob("GSE*")):
            self.add_series(gzip.decompress(path.read_bytes()).decode())
        self.add_platform_table("GPL96", gzip.decompress((folder / "GPL96.txt.gz").read_bytes()))

    def utility(self, name, asked, fault):
        """The status and reply of esearch or esummary. Every series matches, if its words do."""
        caller = asked.get("api_key", "10.1.2.3")
        ids = asked.get("id", "").split(",")
        if asked.get("api_key") == "" or fault == 400:
            return 400, {"error": "API key invalid", "api-key": caller}
        if isinstance(fault, int) or fault == "error":
            return 200 if fault == "error" else fault, {"error": f"Rate exceeded for {caller}"}
        if fault == "backend":
            return 200, {"esearchresult": {"ERROR": "Search Backend failed"}}
        if name == "esearch":
            return 200, {"esearchresult": self.hits(asked)}
        if len(ids) > 500:
            return 200, {"error": "Too many UIDs in request. Maximum number of UIDs is 500"}
        if len(ids) > self.most_summaries:
            return 200, {"eutilsresult": {"ERROR": "Cannot be transformed. The max size is 10MB"}}
        unknown = {"error": "cannot get document summary"}
        return 200, {"result": {"uids": ids} | {id_: self.summaries[id_] or unknown for id_ in ids}}

    def hits(self, asked):
        word = re.search(r"\w+", asked["term"])[0].lower()
        ids = [id_ for id_, got in self.summaries.items() if not got or word in str(got).lower()]
        start = int(asked["retstart"])
        page = ids[start : start + min(int(asked["retmax"]), 500)]
        found = {"count": str(len(ids)), "idlist": page, "querytranslation": asked["term"]}
        return found if ids else found | {"errorlist": {"phrasesnotfound": [word]}}

    def add_platform_table(self, platform, content):
        return self.add_at(
            f"/www/query/acc.cgi?targ=self&acc={platform}&form=text&view=data", content
        )

    def add_counts(self, series, content):
        name = f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
        return self.add_at(
            f"/www/download/?type=rnaseq_counts&acc={series}&format=file&file={name}", content
        )

    def add_at(self, path, content):
        if isinstance(content, str):
            content = content.encode()
            content = gzip.compress(content, 1) if path.endswith(".gz") else content
        self.files[path] = content
        return path

    def listing(self, folder):
        names = [path[len(folder) :] for path in self.files if path.startswith(folder)]
        links = "".join(f'<a href="{name}">{name}</a>\n' for name in names)
        parent = f'<a href="{folder.removesuffix("matrix/")}">Parent Directory</a>\n'
        return f"<!DOCTYPE HTML><html><pre>{parent}{links}</pre></html>".encode() if names else None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((time.monotonic(), self.path, self.headers["User-Agent"]))
        utility = re.match(r"/eutils/(\w+)\.fcgi", self.path)
        faults = server.faults[utility[1] if utility else self.path]
        fault = faults.pop(0) if faults else None
        body = server.listing(self.path) if self.path.endswith("/") else server.files.get(self.path)
        with suppress(ConnectionError):
            if utility and fault != "hang up":
                asked = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
                status, reply = server.utility(utility[1], asked, fault)
                self.answer(json.dumps(reply).encode(), fault, status)
            elif isinstance(fault, int) or (body is None and fault is None):
                self.send_error(fault or 404)
            elif fault == "hang up":
                self.close_connection = True
            elif fault == "silence":
                time.sleep(0.6)
            else:
                self.answer(body, fault)

    def answer(self, body, fault, status=200):
        headers = {}
        if fault == "challenge":
            body = CHALLENGE
        elif fault == "encoded":
            body, headers = gzip.compress(body), {"Content-Encoding": "gzip"}
        elif self.server.ranges:
            status, headers, body = self.part_of(body, heed_version=fault != "any version")
        if fault != "cut without a length":
            headers["Content-Length"] = len(body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        body = body[: len(body) // 2] if str(fault).startswith("cut") else body
        self.server.bytes_sent += len(body)
        self.wfile.write(body)

    def part_of(self, body, *, heed_version):
        version = f'"{zlib.crc32(body)}"'
        headers = {"Accept-Ranges": "bytes"} | ({"ETag": version} if self.server.versions else {})
        changed = heed_version and self.headers.get("If-Range", version) != version
        if "Range" not in self.headers or changed:
            return 200, headers, body
        start = int(re.fullmatch(r"bytes=(\d+)-", self.headers["Range"])[1])
        if start >= len(body):
            return 416, {"Content-Range": f"bytes */{len(body)}"}, b""
        headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        return 206, headers, body[start:]

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with GeoServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def header_of(matrix):
    """A series matrix's own fields, and each sample's (key, value) lines."""
    header, _, table = matrix.partition("!series_matrix_table_begin")
    series, lines = {}, []
    for line in header.splitlines():
        label, *cells = (cell.strip('"') for cell in line.split("\t"))
        kind, _, key = label.partition("_")
        if kind == "!Series":
            series.setdefault(key, cells[0])
        elif kind == "!Sample" and key != "data_row_count":
            lines.append([(key, cell) for cell in cells])
    rows = ("data_row_count", table.strip().count("\n") - 1)
    return series, [[*sample, rows] for sample in zip(*lines, strict=True)]


def brief_path(accession):
    return f"/www/query/acc.cgi?acc={accession}&targ=gsm&form=text&view=brief"


def brief_view(lines):
    fields = "".join(f"!Sample_{key} = {value}\r\n" for key, value in lines if value != "")
    return f"^SAMPLE = {dict(lines)['geo_accession']}\r\n{fields}"


def series_matrix(
    accession="GSE1", *, platform="GPL1", first=1, size=4, fields=(), ids=PROBES, values=None
):
    """Two tumours and two normals. `fields` are (key, cells) lines that replace like keys."""
    samples = [f"GSM{first + number}" for number in range(size)]
    if values is None:
        values = np.random.default_rng(first).normal(8, 1, (len(ids), size)).round(3)
    standard = [
        ("title", ["T1", "T2", "N1", "N2"]),
        ("geo_accession", samples),
        ("organism_ch1", ["Homo sapiens"] * size),
        ("characteristics_ch1", ["tissue: tumour"] * 2 + ["tissue: normal"] * 2),
        ("platform_id", [platform] * size),
    ]
    lines = [line for line in standard if line[0] not in dict(fields)] + list(fields)
    return "\n".join(
        [
            f'!Series_title\t"A test"\n!Series_geo_accession\t"{accession}"\n',
            *(f"!Sample_{key}" + "".join(f'\t"{cell}"' for cell in cells) for key, cells in lines),
            "!series_matrix_table_begin",
            "\t".join(f'"{name}"' for name in ["ID_REF", *samples]),
            *(
                "\t".join([f'"{id_}"', *map(str, row)])
                for id_, row in zip(ids, values, strict=True)
            ),
            "!series_matrix_table_end\n",
        ]
    )


def platform_soft(accession="GPL1", columns=None):
    columns = columns or {"ID": PROBES, "Gene Symbol": SYMBOLS, "ENTREZ_GENE_ID": ENTREZ}
    rows = ["\t".join(row) for row in zip(*columns.values(), strict=True)]
    head = [f"^PLATFORM = {accession}", f"!Platform_data_row_count = {len(rows)}", "#ID = probe"]
    table = ["!platform_table_begin", "\t".join(columns), *rows, "!platform_table_end\n"]
    return "\n".join(head + table)


def family_soft(platforms=("GPL1",), ids=PROBES):
    """Two tumours and two normals on each platform. Sample n's value in row r is n + r / 10."""
    samples = [
        (platform, tissue) for platform in platforms for tissue in ["tumour"] * 2 + ["normal"] * 2
    ]
    text = "^DATABASE = GeoMiame\n^SERIES = GSE1\n!Series_title = A test\n"
    text += "".join(f"!Series_sample_id = GSM{number + 1}\n" for number in range(len(samples)))
    text += "".join(map(platform_soft, platforms))
    for number, (platform, tissue) in enumerate(samples, 1):
        rows = "".join(f"{id_}\tP\t{number}.{row}\n" for row, id_ in enumerate(ids))
        text += (
            f"^SAMPLE = GSM{number}\n!Sample_title = array {number}\n"
            f"!Sample_characteristics_ch1 = tissue: {tissue}\n!Sample_platform_id = {platform}\n"
            f"!Sample_data_row_count = {len(ids)}\n#VALUE = signal\n"
            f"!sample_table_begin\nID_REF\tABS_CALL\tVALUE\n{rows}!sample_table_end\n"
        )
    return text
