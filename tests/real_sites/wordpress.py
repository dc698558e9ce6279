"""A real WordPress on loopback, with a MariaDB of its own. scripts/wordpress-env unpacks both."""

import getpass
import json
import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager

from tests.commands import ROOT, run, wait_until
from tests.origin import PNG

WORDPRESS = (ROOT / ".wordpress").resolve()
PHP = [
    "php",
    *(
        f"-d{setting}"
        for setting in ("allow_url_fopen=0", "display_errors=stderr", "error_reporting=1")
    ),
    "-ddisable_functions=fsockopen,stream_socket_client,curl_exec,curl_multi_exec,mail",
    *(f"-dextension={WORDPRESS}/lib/{name}.so" for name in ("mysqlnd", "mysqli")),
]
DATABASE = [
    WORDPRESS / "mariadbd",
    *("--no-defaults", "--skip-networking", "--skip-grant-tables", "--skip-innodb"),
    *("--default-storage-engine=MyISAM", "--default-tmp-storage-engine=MyISAM", "--skip-sync-frm"),
]

# In place of wp-config.php, so that the unpacked program is shared and never written to.
BOOT = """<?php
foreach (json_decode(getenv('WP_CONSTANTS')) as $name => $value) define($name, $value);
$table_prefix = 'wp_';
require ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn() => new WP_Error('offline', 'offline'));
add_filter('pre_wp_mail', '__return_false');
// Feeds would lose the port, and the footer would link to wordpress.org.
add_filter('self_link', fn() => home_url($_SERVER['REQUEST_URI']));
add_filter('gettext', fn($text) => $text === 'https://wordpress.org/' ? home_url('/') : $text);
add_action('init', function () {
    remove_action('wp_head', 'print_emoji_detection_script', 7);
    remove_action('embed_head', 'print_emoji_detection_script');
    foreach (['rsd_link', 'wlwmanifest_link', 'wp_oembed_add_discovery_links',
        'rest_output_link_wp_head', 'wp_shortlink_wp_head'] as $tag) remove_action('wp_head', $tag);
    remove_action('wp_head', 'feed_links_extra', 3);
    remove_action('template_redirect', 'rest_output_link_header', 11);
    remove_action('template_redirect', 'wp_shortlink_header', 11);
});
require ABSPATH . 'wp-settings.php';
"""
ROUTER = """<?php
$path = explode('?', $_SERVER['REQUEST_URI'])[0];
if (is_file(__DIR__ . "/www$path") && !str_ends_with($path, '.php')) {
    return false;
}
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
unset($_SERVER['PATH_INFO']);
define('WP_USE_THEMES', true);
require __DIR__ . '/boot.php';
wp();
require ABSPATH . 'wp-includes/template-loader.php';
"""
INSTALL = """
define('WP_INSTALLING', true);
function wp_install_defaults() {}
function wp_new_blog_notification() {}
require 'boot.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Harbour Notes', 'keeper', 'keeper@example.org', true, '', wp_generate_password());
foreach (['permalink_structure' => '/%postname%/', 'show_avatars' => 0,
    'default_pingback_flag' => 0,
    'default_ping_status' => 'closed', 'default_comment_status' => 'closed',
    'uploads_use_yearmonth_folders' => 0, 'widget_search' => [2 => [], '_multiwidget' => 1],
    'sidebars_widgets' => ['sidebar-1' => ['search-2'], 'array_version' => 3],
] as $name => $value) update_option($name, $value);
update_option('default_category', wp_insert_term('News', 'category')['term_id']);
$upload = wp_upload_bits('lantern.png', null, hex2bin($argv[1]));
wp_insert_attachment(['post_title' => 'Lantern', 'post_mime_type' => 'image/png'],
    $upload['file']);
"""
WRITE = """
require 'boot.php';
kses_remove_filters();
foreach (json_decode($argv[1]) as $title => $content) {
    $old = get_posts(['title' => wp_slash($title)])[0] ?? null;
    $post = wp_slash(['post_title' => $title, 'post_content' => $content, 'post_author' => 1,
        'post_status' => 'publish']);
    $id = $old ? wp_update_post(['ID' => $old->ID] + $post) : wp_insert_post($post);
}
echo get_permalink($id);
"""


class WordPress:
    """All that it writes is in `folder`. It begins with two posts, of which one has a picture."""

    def __init__(self, folder):
        assert (WORDPRESS / "www").is_dir(), "the tests need WordPress; run scripts/wordpress-env"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._address = free.getsockname()
        self.base = f"http://127.0.0.1:{self._address[1]}"
        self._folder = folder
        self._environment = None
        (folder / "data/wp").mkdir(parents=True)
        (folder / "www/wp-content").mkdir(parents=True)
        for shared in ("wp-includes", "wp-content/themes"):
            (folder / "www" / shared).symlink_to(WORDPRESS / "www" / shared)
        (folder / "boot.php").write_text(BOOT)
        (folder / "router.php").write_text(ROUTER)
        picture = f'<img src="{self.base}/wp-content/uploads/lantern.png" alt="The lantern">'
        posts = {
            "The lighthouse": f"<p>The keeper lit the lantern at dusk.</p>{picture}",
            "Tide tables": "<p>High water comes fifty minutes later each day.</p>",
        }
        with self._database():
            self._php(INSTALL, PNG.hex())
            self._php(WRITE, json.dumps(posts))

    def write(self, title, content):
        """Adds a post, or changes the one of that title. Gives its URL."""
        with self._database():
            return self._php(WRITE, json.dumps({title: content}))

    @contextmanager
    def running(self):
        listen = ["-S", self.base.removeprefix("http://"), "-t", "www", "router.php"]
        cache = ["-dopcache.enable_cli=1", "-dopcache.validate_timestamps=0"]
        with (
            self._database(),
            self._serving([*PHP, *cache, *listen], socket.AF_INET, self._address),
        ):
            yield

    @contextmanager
    def _database(self):
        if self._environment:
            yield
            return
        with tempfile.TemporaryDirectory() as room:  # the path of a socket must be short
            address = f"{room}/db"
            constants = {
                "ABSPATH": f"{WORDPRESS}/www/",
                "WP_CONTENT_DIR": str(self._folder / "www/wp-content"),
                "WP_HOME": self.base,
                "WP_SITEURL": self.base,
                "WP_DEFAULT_THEME": "twentytwentyone",
                "DB_HOST": f"localhost:{address}",
                "DB_NAME": "wp",
                "DB_USER": "root",
                "DB_PASSWORD": "",
                "DB_CHARSET": "utf8mb4",
                "DISABLE_WP_CRON": True,
            }
            self._environment = os.environ | {
                "WP_CONSTANTS": json.dumps(constants),
                "LD_LIBRARY_PATH": str(WORDPRESS / "lib"),
            }
            places = [
                f"--datadir={self._folder / 'data'}",
                f"--socket={address}",
                f"--tmpdir={room}",
            ]
            command = [*DATABASE, *places, f"--user={getpass.getuser()}"]
            try:
                with self._serving(command, socket.AF_UNIX, address):
                    yield
            finally:
                self._environment = None

    @contextmanager
    def _serving(self, command, family, address):
        with (
            (self._folder / "server.log").open("a") as log,
            subprocess.Popen(
                command, cwd=self._folder, env=self._environment, stdout=log, stderr=log
            ) as server,
        ):

            def is_up():
                assert server.poll() is None, f"{command[0]} did not start; see {log.name}"
                with socket.socket(family) as client:
                    return client.connect_ex(address) == 0

            try:
                wait_until(is_up)
                yield
            finally:
                server.terminate()

    def _php(self, code, argument):
        command = [*PHP, "-r", code, "--", argument]
        return run(command, cwd=self._folder, env=self._environment).stdout
