"""Local stand-ins for Dryad, Xeno-canto, figshare and GitHub, with their quirks."""

import hashlib
import io
import json
import re
import threading
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

SECRETS = {"DRYAD_CLIENT_ID": "id-4f1c", "DRYAD_CLIENT_SECRET": "secret-9b7e", "XENO_CANTO_KEY": "key-55aa01"}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


class Services:
    """``api`` answers for every service, and redirects downloads to ``storage``, another host."""

    def __init__(self):
        self.dryad, self.figshare, self.github, self.recordings, self.blobs = {}, {}, {}, [], {}
        self.faults = defaultdict(list)  # path prefix: replies to give first, or "cut"
        self.requests, self.tokens, self.nested_errors = [], [], False

    def network(self, **changes):
        places = dict.fromkeys(("dryad", "xeno_canto", "figshare", "github_raw"), self.api)
        return {**places, "retries": 2, "backoff_s": 0, "pause_s": 0, "max_wait_s": 5, **changes}

    def add_recording(self, number, species, audio, **fields):
        genus, name = species.split()
        self.blobs[f"xc{number}"] = audio
        self.recordings.append(
            {"id": str(number), "gen": genus, "sp": name, "rec": f"Recordist {number % 4}", "q": "A"}
            | {"status": "identified", "lic": "//creativecommons.org/licenses/by-nc-sa/4.0/"}
            | {"file": f"{self.api}/{number}/download", "file-name": f"XC{number}-song.WAV", **fields}
        )

    def _stored(self, name, content, query=""):
        self.blobs[name] = content
        return 302, {"Location": f"{self.storage}/blob/{name}?signature=1&{query}"}, b""

    def _dryad(self, path, query, headers, form):
        if path == "/oauth/token":
            if [form.get("client_id"), form.get("client_secret")] != list(SECRETS.values())[:2]:
                return 401, {}, {"error": "invalid_client"}
            self.tokens.append(f"token-{len(self.tokens)}-77")
            return 200, {}, {"access_token": self.tokens[-1], "token_type": "Bearer", "expires_in": 36000}
        if path == "/api/v2/datasets/doi%3A10.5061%2Fdryad.prr4xgxw8":
            return 200, {}, {"versionNumber": 3, "_links": {"stash:version": {"href": "/api/v2/versions/9001"}}}
        if path == "/api/v2/versions/9001/files":
            page = int(query.get("page", 1))
            files = [
                {"path": name, "size": len(data), "status": "created", "digestType": "sha-256"}
                | {"digest": hashlib.sha256(data).hexdigest()}
                | {"_links": {"stash:download": {"href": f"/api/v2/files/{number}/download"}}}
                for number, (name, data) in enumerate(self.dryad.items())
            ]
            links = {"next": {"href": f"{path}?page={page + 1}"}} if 2 * page < len(files) else {}
            return 200, {}, {"_links": links, "_embedded": {"stash:files": files[2 * page - 2 : 2 * page]}}
        if found := re.fullmatch(r"/api/v2/files/(\d+)/download", path):
            if headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
                return 401, {}, {"error": "Unauthorized, must have current bearer token"}
            return self._stored(f"dryad{found[1]}", list(self.dryad.values())[int(found[1])])
        return 404, {}, {"error": "not-found"}

    def _search(self, query):
        def refuse(status, text):
            nested = {"error": {"code": "client_error", "message": text}}
            return status, {}, nested if self.nested_errors else {"error": "client_error", "message": text}

        if query.get("key") != SECRETS["XENO_CANTO_KEY"]:
            return refuse(401, f"Missing or invalid 'key' parameter: {query.get('key')}")
        if ":" not in query["query"]:
            return refuse(400, "Only queries using tags are accepted.")
        found = self.recordings
        if numbers := re.fullmatch(r"nr:(\d+)(?:-(\d+))?", query["query"]):
            found = [r for r in found if int(numbers[1]) <= int(r["id"]) <= int(numbers[2] or numbers[1])]
        page = int(query["page"])
        reply = {"numRecordings": str(len(found)), "page": page, "numPages": max(1, -(-len(found) // 5))}
        return 200, {}, reply | {"recordings": found[5 * page - 5 : 5 * page]}

    def answer(self, url, headers, form):
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        if path.startswith(("/oauth", "/api/v2")):
            return self._dryad(path, query, headers, form)
        if path == "/api/3/recordings":
            return self._search(query)
        if found := re.fullmatch(r"/(\d+)/download", path):
            return self._stored(f"xc{found[1]}", self.blobs[f"xc{found[1]}"], urlsplit(url).query)
        if path == "/v2/articles/795273/files":
            size, page = int(query.get("page_size", 10)), int(query.get("page", 1))
            files = [
                {"name": name, "size": len(data), "is_link_only": False, "supplied_md5": ""}
                | {"computed_md5": hashlib.md5(data).hexdigest(), "download_url": f"{self.api}/files/{number}"}
                for number, (name, data) in enumerate(self.figshare.items())
            ]
            return 200, {}, files[size * (page - 1) : size * page]
        if found := re.fullmatch(r"/files/(\d+)", path):
            return self._stored(f"figshare{found[1]}", list(self.figshare.values())[int(found[1])])
        if path.startswith("/blob/"):
            start = int(re.sub(r"\D", "", headers.get("Range", "0")))
            content = self.blobs[path.removeprefix("/blob/")]
            return (416, {}, b"") if start >= len(content) > 0 else (206 if start else 200, {}, content[start:])
        name = unquote(path).partition("/e889c3304894fc663af0af51231949deb37aaed3/")[2]
        return (200, {}, self.github[name]) if name in self.github else (404, {}, b"404: Not Found")


@contextmanager
def serving():
    services = Services()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
            services.requests.append((f"http://127.0.0.1:{self.server.server_port}", self.path, dict(self.headers)))
            queue = next((q for prefix, q in services.faults.items() if q and self.path.startswith(prefix)), None)
            fault = queue.pop(0) if queue else None
            status, headers, body = (
                fault if isinstance(fault, tuple) else services.answer(self.path, self.headers, form)
            )
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(
                {"cut": body[: len(body) // 2], "dead": b""}.get(fault if isinstance(fault, str) else "", body)
            )

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
    services.api, services.storage = (f"http://127.0.0.1:{server.server_port}" for server in servers)
    for server in servers:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield services
    finally:
        for server in servers:
            server.shutdown()
            server.server_close()
