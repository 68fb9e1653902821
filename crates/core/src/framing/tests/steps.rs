//! Reports on programs that show nothing.

use super::*;

#[test]
fn a_few_steps_give_totals_alone() {
    let mut program = Program::new();
    program
        .submit(&["solve"], 90 * MS)
        .wait()
        .submit(&["copy"], 150 * US)
        .wait();
    let read = program.read();
    read.says("2 steps in 90.2 ms, with 90.2 ms of GPU work; the GPU is idle for 0%")
        .says("kernel calls total a call share solve 1 90.0 ms 90.0 ms")
        .never_says("a second")
        .never_says("median")
        .never_says("fps");
}

#[test]
fn a_kernel_has_its_calls_its_total_and_its_time_for_a_call() {
    let program = Program::new().repeat(50, |it, _| {
        it.submit(&["small", "large", "large", "large"], 2 * MS)
            .wait()
            .sleep(12 * MS);
    });
    program
        .read()
        .says("50 steps in 988 ms, 50.6 a second, with 400 ms of GPU work; the GPU is idle for 60%")
        .says("share large 150 300 ms 2.00 ms")
        .says("A step ends where the program waits")
        .never_says("fps")
        .never_says("vsync")
        .never_says("frame ");
}

#[test]
fn steps_with_other_kernels_are_summed_up_apart_and_are_no_hitches() {
    let program = Program::new().repeat(63, |it, step| {
        match step {
            0 | 30 | 31 => it.submit(&["norm", "matrices", "matrices"], 100 * MS),
            _ if step % 7 == 0 => it.submit(&["norm", "vector", "vector", "vector", "shift"], MS),
            _ => it.submit(&["norm", "vector", "vector", "vector"], MS),
        }
        .wait();
    });
    let read = program.read();
    let kinds = read
        .report
        .step_kinds
        .iter()
        .map(|kind| (kind.first, kind.steps));
    assert_eq!(Vec::from_iter(kinds), [(0, 3), (1, 60)]);
    assert_eq!(read.report.hitches, []);
    read.says("3 steps like step 0: 900 ms, 300 ms each, 3.3 a second")
        .says("norm 3 300 ms 100 ms")
        .says("norm 60 60.0 ms 1.00 ms");
}
