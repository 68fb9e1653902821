//! What a counted call costs, against an uncounted one in the same run, and what each kernel is said
//! to be bound by.

use std::process::Command;
use std::time::Instant;

use ash_profiler::Recording;
use ash_profiler_core::report::KernelBound;
use testkit::real::{Kernels, compile};

use crate::{Bench, ratio_heading, ratio_row, workloads};

pub const WORKLOAD: &str = "counted kernels";
const TARGET: f64 = 3.0;
const ROUNDS: u32 = 12;
/// Each with its groups, and what it must be bound by. `n` is 256 and a few.
const KERNELS: [(&str, u32, Option<KernelBound>, &str); 5] = [
    ("copy", 32_768, Some(KernelBound::Memory), "void main() { v[(1 << 22) + I] = v[n + I]; }"),
    ("guarded copy", 32_768, Some(KernelBound::Memory), "void main() { if (I >= n) v[(1 << 22) + I] = v[I]; }"),
    (
        "polynomial",
        1024,
        Some(KernelBound::Arithmetic),
        "void main() {
            float x = v[I] / 8, y = 1;
            for (uint k = 0; k < n; k++) y = y * x + 0.5;
            v[(1 << 22) + I] = y;
        }",
    ),
    (
        "matrix product",
        256,
        None,
        "void main() {
            float sum = 0;
            for (uint k = 0; k < n; k++) sum += v[I / 128 * n + k] * v[65536 + k * 128 + I % 128];
            v[(1 << 22) + I] = sum;
        }",
    ),
    (
        "sum in shared memory",
        4096,
        None,
        "shared float sums[64];
        void main() {
            uint own = gl_LocalInvocationIndex;
            sums[own] = v[I];
            for (uint step = 32; step > 0; step /= 2) { barrier(); if (own < step) sums[own] += sums[own + step]; }
            if (own == 0) v[(1 << 22) + gl_WorkGroupID.x] = sums[0];
        }",
    ),
];

pub fn measure(bench: &Bench) {
    let path = bench.folder.path().join("counted.ashprof");
    let mut run = Command::new(&bench.args.binary);
    run.args(["run", "--count", "--quiet", "--output"])
        .arg(&path);
    ratio_heading("a counted call / an uncounted one");
    assert!(
        run.arg("--")
            .args(workloads::words(WORKLOAD))
            .status()
            .unwrap()
            .success()
    );

    let report = Recording::open(path).unwrap().run_report().unwrap();
    for (name, _, bound, _) in KERNELS {
        let kernel = report
            .shaders
            .iter()
            .find(|it| it.name == format!("dispatch {name}"))
            .unwrap();
        assert_eq!(kernel.counted_calls, u64::from(ROUNDS));
        let verdict = if bound.is_some_and(|it| it != kernel.bound) {
            "  missed"
        } else {
            ""
        };
        println!("{name}: {}{verdict}", kernel.advice().unwrap());
    }
}

/// Each `n` makes a new shape, whose first call is counted and whose second is not.
pub fn be_the_program() {
    let gpu = workloads::open_gpu(&[]);
    let kernels = Kernels::new(&gpu, 1 << 23);
    for (name, groups, _, source) in KERNELS {
        let pipeline = kernels.pipeline(name, &compile(source, &[]));
        let mut best = [f64::INFINITY; 2];
        for n in 256..256 + ROUNDS {
            for best in &mut best {
                let start = Instant::now();
                kernels.run(|cmd| kernels.dispatch(cmd, pipeline, groups, n));
                *best = best.min(start.elapsed().as_nanos() as f64);
            }
        }
        let [counted, plain] = best;
        ratio_row(name, counted, plain, Some(TARGET));
    }
}
