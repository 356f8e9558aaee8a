"""Mock mirrors on loopback, and the small packages that they serve."""

import io
import json
import tarfile
from base64 import b64encode
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from zipfile import ZipFile

STALL, STALL_IN_BODY, CUT = "stall", "stall in the body", "cut"


class Mirror(ThreadingHTTPServer):
    """Serves `files` by path. The first requests meet the `faults`, each an HTTP status or one of the words above."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {}
        self.faults = []
        self.credentials = None  # "user:password", if they are required
        self.requests = Counter()
        self.closing = Event()
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def url(self, path="", credentials=""):
        return f"http://{credentials}{'@' if credentials else ''}127.0.0.1:{self.server_port}{path}"

    def add_wheel(self, name, version, **contents):
        file, content = wheel(name, version, **contents)
        self.files[f"/files/{file}"] = content
        link = f'<a href="/files/{file}">{file}</a>'.encode()
        self.files[f"/simple/{name}/"] = self.files.get(f"/simple/{name}/", b"") + link

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()

    def handle_error(self, *_):
        """A client that has given up is no error."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server
        mirror.requests[self.path] += 1
        fault = mirror.faults.pop(0) if mirror.faults else None
        content = mirror.files.get(self.path)
        if fault == STALL:
            mirror.closing.wait()
        elif isinstance(fault, int):
            self.send_error(fault)
        elif not self._is_authorized():
            self.send_error(401)
        elif content is None:
            self.send_error(404)
        else:
            self._send(content, fault)

    do_HEAD = do_CONNECT = do_GET

    def _is_authorized(self):
        required = self.server.credentials
        return (
            not required or self.headers["Authorization"] == f"Basic {b64encode(required.encode()).decode()}"
        )

    def _send(self, content, fault):
        self.send_response(200)
        self.send_header(
            "Content-Type", "text/html" if self.path.endswith("/") else "application/octet-stream"
        )
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if fault else content)
        if fault == STALL_IN_BODY:
            self.server.closing.wait()

    def log_message(self, *_):
        pass


def wheel(name, version, requires=(), files=None, tag="py3-none-any"):
    """Returns the name and the content of a wheel."""
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for path, text in (files or {}).items():
            archive.writestr(path, text)
        archive.writestr(f"{stem}.dist-info/METADATA", "\n".join(metadata))
        archive.writestr(
            f"{stem}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        )
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    return f"{stem}-{tag}.whl", content.getvalue()


def conda_package(name, version, files):
    """Returns the path within a channel, and the content, of a conda package."""
    index = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": "linux-64"}
    paths = {"paths_version": 1, "paths": [{"_path": path, "path_type": "hardlink"} for path in files]}
    members = {"info/index.json": json.dumps(index), "info/paths.json": json.dumps(paths), **files}
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:bz2") as archive:
        for path, text in members.items():
            member = tarfile.TarInfo(path)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"linux-64/{name}-{version}-0.tar.bz2", content.getvalue()
