"""A middleware is given the stored body after a 304, so that body has to be sound."""

import os

from tests.origin import page


def test_damage_that_a_crawl_meets_first_is_mended_by_that_crawl(serve, project):
    large = os.urandom(2 << 20)
    site = serve({"/": page("a.bin", text="home"), "/a.bin": large}, etags=True)
    project.write(
        """
        class Mine:
            def process_response(self, request, response):
                return response
        """,
        DOWNLOADER_MIDDLEWARES={"mine.Mine": 500},
    )
    project.crawl(site.url())
    (original,) = project.out.glob(".sitecopy/bodies/*/*")
    stat = original.stat()
    original.chmod(0o644)
    original.write_bytes(large[::-1])
    os.utime(original, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    project.crawl(site.url())
    assert [asked.status for asked in site.asked("/a.bin")] == [200, 200]
    assert site.asked("/")[-1].status == 304
    assert original.read_bytes() == project.files["a.bin"] == large
