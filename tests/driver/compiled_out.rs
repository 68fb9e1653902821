//! The examples without the feature `enabled`.

use crate::example::Example;

#[test]
fn every_example_runs_and_says_that_profiling_is_compiled_out() {
    for line in [
        "minimal",
        "render_loop --size 160x90 --frames 3 --compile-every 2",
        "compute_stages --size 160x90 --frames 3",
        "materials",
        "threads --frames 3",
        "prerecorded --frames 3",
    ] {
        let printed = Example::new(line).succeeds();
        assert!(printed.contains("compiled out"), "{line}: {printed}");
    }
}
