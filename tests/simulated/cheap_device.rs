//! The benchmarks' device, as nothing else runs them.

use testkit::simulated::Gpu;
use testkit::simulated::cheap::{command_buffer, set_clock};

use super::rig::gpu;
use crate::common::{self, Control, Open};

#[test]
fn a_section_takes_one_step_of_its_counter_and_nothing_is_lost() {
    for host_reset in [false, true] {
        let builder = common::builder_on(Gpu::cheap(), 0).debug_labels(true);
        let profiler = common::build(builder.host_query_reset(host_reset)).unwrap();
        set_clock(1 << 40, 3);
        for _ in 0..20 {
            profiler.start_frame(command_buffer(0));
            profiler.open(command_buffer(0), "pass").end();
            profiler.end_frame();
        }
        profiler.flush();
        let report = profiler.report();
        assert_eq!(
            gpu(&report, "pass"),
            (20, std::time::Duration::from_nanos(3))
        );
        assert_eq!(report.lost, []);
    }
}
