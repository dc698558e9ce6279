"""Static hosts on loopback: a plain server, and real nginx and Apache with the published rules."""

import functools
import http.client
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

from tests.commands import wait_until

PHONE = {"width": 360, "height": 640}
NGINX = """
daemon off; master_process off; pid {work}/pid; error_log {work}/errors;
events {{}}
http {{
    include /etc/nginx/mime.types;
    default_type application/octet-stream;
    access_log off;
    client_body_temp_path {work}/t; proxy_temp_path {work}/t; fastcgi_temp_path {work}/t;
    uwsgi_temp_path {work}/t; scgi_temp_path {work}/t;
    server {{
        listen 127.0.0.1:{port};
        root {work}/www;
        include {work}/www{path}_sitecopy/nginx.conf;
    }}
}}
"""
APACHE = """
ServerRoot {work}
ServerName 127.0.0.1
Listen 127.0.0.1:{port}
PidFile {work}/pid
ErrorLog {work}/errors
CustomLog {work}/access "%U %>s"
User nobody
Group nogroup
{modules}
TypesConfig /etc/mime.types
DocumentRoot {work}/www
AllowEncodedSlashes On
<Directory {work}/www>
    AllowOverride FileInfo
</Directory>
"""
MODULES = "\n".join(
    f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so"
    for name in (
        "mpm_prefork",
        "authz_core",
        "mime",
        "dir",
        "rewrite",
        "filter",
        "deflate",
        "brotli",
    )
)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def plain(root):
    """What `python -m http.server` runs. Gives its origin."""
    handler = functools.partial(_Quiet, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@contextmanager
def with_rules(name, root, path="/"):
    """`name` is nginx or apache2. `path` is that of the base URL, below `root`."""
    with tempfile.TemporaryDirectory() as work:
        shutil.copytree(root, f"{work}/www")
        with running(name, work, path) as origin:
            yield origin


@contextmanager
def running(name, work, path="/"):
    """Serves `work`/www. Gives its origin."""
    Path(work).chmod(0o755)  # Apache gives up root's rights
    program = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "the tests need Debian's nginx-light and apache2-bin"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    text = NGINX if name == "nginx" else APACHE
    Path(work, "conf").write_text(text.format(work=work, port=port, path=path, modules=MODULES))
    flags = ["-e", f"{work}/errors", "-c"] if name == "nginx" else ["-DFOREGROUND", "-f"]
    with subprocess.Popen([program, *flags, f"{work}/conf"], start_new_session=True) as server:

        def is_up():
            assert server.poll() is None, f"{name} did not take its configuration"
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(is_up)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def on_netlify(root, targets):
    """The rule of `root`/_redirects that Netlify's own matcher finds for each target, or None."""
    requests = [target.partition("?")[::2] for target in targets]
    asked = json.dumps({"rules": (root / "_redirects").read_text("utf-8"), "requests": requests})
    command = ["node", Path(__file__).with_name("netlify.cjs")]
    done = subprocess.run(command, input=asked, capture_output=True, text=True, check=False)
    assert not done.stderr, done.stderr
    return dict(zip(targets, json.loads(done.stdout), strict=True))


def get(origin, target):
    """Follows redirects, but none that leaves `origin`."""
    for _ in range(5):
        connection = http.client.HTTPConnection(urlsplit(origin).netloc, timeout=20)
        connection.request("GET", target)
        response = connection.getresponse()
        body = response.read()
        connection.close()
        location = response.headers["Location"]
        if not (location and urljoin(origin, location).startswith(f"{origin}/")):
            kind = response.headers.get_content_type()
            return SimpleNamespace(status=response.status, type=kind, body=body, location=location)
        target = urljoin(origin + target, location).removeprefix(origin).partition("#")[0]
    raise AssertionError(f"{target} redirects in a circle")
