"""What one worker recognises holds for the others, and for the merged copy."""

from tests.commands import crawl, sitecopy, why
from tests.fleet.workers import askers, slowly
from tests.origin import page
from tests.scope.software import WORDPRESS


def test_a_profile_holds_for_every_worker_and_the_merged_copy(serve, fleet):
    posts = {
        f"/p{n}": slowly(page(f"/p{n}?replytocom=1", "/wp-login.php", text=f"Post {n}"), 0.05)
        for n in range(40)
    }
    origin = serve({"/": WORDPRESS + page(*posts)} | posts, etags=True)
    fleet.run(origin)
    assert askers(origin) == set("ab")
    fleet.merge()

    merged = fleet.folder / "merged"
    never_linked = why(merged, origin.url("/wp-admin/"))
    assert never_linked["detail"] == 'WordPress\'s rule "login and administration"'
    assert "Profile: wordpress" in crawl(origin.url(), merged).stdout
    assert not [target for target in origin.targets() if "reply" in target or "login" in target]
    sitecopy("verify", merged)
