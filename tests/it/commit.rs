//! What the hooks refuse, and what they stamp.

use crate::shop::Shop;

#[test]
fn red_work_is_refused_with_what_an_agent_needs() {
    let shop = Shop::new();
    shop.write("src/a.txt", "BROKEN\n");
    let said = shop.refused("git add -A && RALPH_CONTEXT=a git commit -m 'feat: US-001'");
    assert!(said.contains("off by one"));
}
