//! The overlay without the feature `enabled`.

use crate::example::Example;

#[test]
fn the_overlay_leaves_the_picture_alone() {
    let [shown, hidden] = ["", " --no-overlay"].map(|flag| {
        let line = format!("compute_stages --size 320x180 --frames 2 --screenshot a.png{flag}");
        let mut example = Example::new(&line);
        example.succeeds();
        example.png("a.png")
    });
    assert!(shown == hidden);
}
