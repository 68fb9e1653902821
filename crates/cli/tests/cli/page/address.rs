//! The address holds the reader's place.

use super::{NAMES, SEARCH, export, open, picked_frame};
use crate::browser::Browser;
use crate::support::{Folder, assert_has};

/// All that the place decides.
fn view(page: &mut Browser) -> Vec<String> {
    let boxes = [SEARCH, "#frame-number", "#range"].map(|it| page.value(it));
    let parts = ["#summary", "#timeline", "#sections", "[aria-sort]"].map(|it| page.text(it));
    boxes.into_iter().chain(parts).collect()
}

#[test]
fn leaving_reloading_and_a_pasted_link_restore_what_was_left() {
    let folder = Folder::new();
    let file = export(&folder, &folder.game(), &["--skip", "0"]);
    let page = &mut Browser::open(&file);
    let at_first = view(page);
    page.type_in("#range", "5-99");
    page.type_in("#frame-number", "7");
    page.type_in(SEARCH, "scene / ");
    page.click("#sections [data-sort=max]");
    page.click("#sections tbody tr:nth-child(2) td");
    let (left, address) = (view(page), page.address());
    assert_eq!(
        address,
        "#frame=7&range=5-99&row=scene/main+view&search=scene+/+&sort=max"
    );
    assert_has(&page.text("#frame-times"), "Frame 35.1 ms");

    page.leave();
    page.come_back();
    assert_eq!(view(page), left);
    page.reload();
    assert_eq!(view(page), left);

    page.travel("history.back()");
    assert!(page.texts(".details").is_empty());
    page.travel("history.go(-4)");
    assert_eq!(view(page), at_first);
    page.go_to(&address);
    assert_eq!(view(page), left);

    page.load(&format!("{file}{address}"));
    assert!(page.shows("[aria-selected=true]"));
    assert_eq!(view(page), left);
    page.load(&format!("{file}#frame=151"));
    assert!(picked_frame(page) == 151 && page.shows(".tracks"));
}

#[test]
fn a_link_to_what_the_page_lacks_says_so() {
    let folder = Folder::new();
    let page = &mut open(&folder, &folder.game());
    let names = page.texts(NAMES);
    page.go_to("frame=812&range=900-999&row=%ff&sort=<i>&view=1&column=]");
    assert_eq!((picked_frame(page), page.texts(".slice").len()), (812, 0));
    assert_has(
        &page.text("#frame-words"),
        "The page lacks frame 812. It covers 0 to 299",
    );
    assert_has(
        &page.text("#range-status"),
        "none of the page's frames, 0 to 299",
    );
    assert_eq!(page.texts(NAMES), names);
}
