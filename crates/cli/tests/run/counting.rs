//! `run --count`, on kernels whose work is known.

use std::fs;
use std::process::Command;

use ash::vk::{CommandBufferLevel as Level, CommandBufferUsageFlags as Usage, SubmitInfo};
use ash_profiler::{LossCause, Report};
use ash_profiler_core::model::stable_hash;
use ash_profiler_core::report::{KernelBound, KernelReport};

use crate::fake::Fake;
use crate::real::{Gpu, Kernels, Setup, compile};
use crate::support::{BINARY, Ended, Program, RECORDING, losses, program, say, sections, variant};

/// Kernels read below this index, and write from it on.
const OUT: usize = 4096;
const PRODUCT: &str = "void main() {
    float sum = 0.0;
    for (uint k = 0; k < n; k++) {
        sum += v[I / n * n + k] * v[n * n + k * n + I % n];
    }
    v[4096 + I] += sum;
}";
const LOOP: &str =
    "void main() { float x = v[I], y = 0; while (x > 0) { x -= 1; y += 2; } v[4096 + I] = y; }";
const EARLY_RETURN: &str = "void main() { if (I >= n) return; v[4096 + I] += 1; }";
const GUARD: &str = "void main() { if (I < n) v[4096 + I] += 1; }";
const CALLS: &str = "float f(float x) { if (x < 2) return x; return sqrt(x) / 3; }
float g(float x) { return fma(f(x), f(x + 4), 1); }
void main() {
    float x = v[I];
    switch (I % 4) { case 0: x = g(x); case 1: x *= 2; break; case 2: break; default: return; }
    v[4096 + I] = x;
}";
const SHARED: &str = "shared float sums[64];
void main() {
    uint own = gl_LocalInvocationIndex;
    sums[own] = v[I];
    for (uint step = 32; step > 0; step /= 2) { barrier(); if (own < step) sums[own] += sums[own + step]; }
    if (own == 0) v[4096 + gl_WorkGroupID.x] = sums[0];
}";
const VECTORS: &str = "layout(constant_id = 0) const uint TIMES = 1;
void main() {
    vec4 x = vec4(v[I]);
    uint trip = 0;
    do { x = mat4(x, x, x, x) * x; x.x = dot(x, x); } while (++trip < n * TIMES);
    v[4096 + I] = min(x.x, 1);
}";

/// Its output says what it has computed.
fn kernels(body: impl FnOnce(&mut Kernels<'_>)) -> Program {
    let program = program(|| {
        let gpu = Gpu::with(Setup {
            bare: variant() == "bare",
            ..Setup::default()
        });
        let mut kernels = Kernels::new(&gpu, 32 * OUT);
        body(&mut kernels);
        let bytes = kernels.floats().iter().flat_map(|it| it.to_ne_bytes());
        say(&format!("computed {}", stable_hash(bytes)));
    });
    // Measuring the peaks would take most of each test's time.
    program.with("ASH_PROFILER_PEAKS", "another device=1 1 1 1")
}

/// The report of a run that computes what the program does alone.
#[track_caller]
fn counted(program: &Program) -> Report {
    let alone = Ended::of(&mut program.alone())
        .exits(0)
        .passes_validation()
        .text;
    let computed = alone.lines().find(|it| it.starts_with("computed")).unwrap();
    program
        .run(&["--count"])
        .exits(0)
        .passes_validation()
        .says(computed);
    program.load(RECORDING)
}

fn command(program: &Program, words: &[&str]) -> Ended {
    Ended::of(program.command(BINARY).args(words))
}

#[track_caller]
fn kernel<'a>(report: &'a Report, name: &str) -> &'a KernelReport {
    let kernel = report
        .shaders
        .iter()
        .find(|it| it.name == format!("dispatch {name}"));
    kernel.unwrap_or_else(|| panic!("{name} has no counts in\n{report}"))
}

/// Its invocations, flops, bytes loaded and bytes stored, which its row must have as facts too.
#[track_caller]
fn work(report: &Report, name: &str) -> [u64; 4] {
    let it = kernel(report, name);
    let (_, row) = sections(&report.sections)
        .into_iter()
        .find(|row| row.1.name == it.name)
        .unwrap();
    let facts = [
        "invocations",
        "flops",
        "bytes_loaded",
        "bytes_stored",
        "instructions",
    ];
    let own = [
        it.invocations,
        it.flops,
        it.bytes_loaded,
        it.bytes_stored,
        it.instructions,
    ];
    assert_eq!(
        facts.map(|it| row.facts[it]),
        own.map(|it| it as f64 * row.calls),
        "{name}"
    );
    [own[0], own[1], own[2], own[3]]
}

#[test]
fn counts_are_exact_and_change_no_result() {
    let mut program = kernels(|kernels| {
        let flags: &[_] = match &*variant() {
            "optimized" => &["-Os", "--target-env", "vulkan1.2"],
            _ => &["-gVS", "--target-env", "vulkan1.1"],
        };
        let all = [
            ("product", PRODUCT, 16, 32),
            ("loop", LOOP, 4, 0),
            ("early return", EARLY_RETURN, 4, 100),
            ("calls", CALLS, 2, 0),
            ("shared", SHARED, 3, 0),
            ("vectors", VECTORS, 1, 5),
            ("guard", GUARD, 4, 100),
        ];
        let all = all.map(|(name, source, groups, n)| {
            (kernels.pipeline(name, &compile(source, flags)), groups, n)
        });
        for _ in 0..2 {
            kernels.run(|cmd| {
                all.iter()
                    .for_each(|it| kernels.dispatch(cmd, it.0, it.1, it.2))
            });
        }
    });
    for variant in ["debug", "optimized"] {
        let report = counted(program.variant(variant));
        let expected = [
            ("product", [1024, 1024 * 65, 1024 * 65 * 4, 4096]),
            ("loop", [256, 32 * 28 * 2, 1024, 1024]),
            ("early return", [256, 100, 400, 400]),
            ("guard", [256, 100, 400, 400]),
            // Of each eight, x = 0 costs 6 flops, x = 4 costs 8, and x = 1 and x = 5 cost 1.
            ("calls", [128, 16 * 16, 512, 96 * 4]),
            ("shared", [192, 3 * 63, 768, 12]),
            ("vectors", [64, 64 * (5 * (28 + 7) + 1), 256, 256]),
        ];
        assert_eq!(
            expected.map(|it| (it.0, work(&report, it.0))),
            expected,
            "{variant}"
        );
        let trips =
            ["product", "loop", "shared", "vectors"].map(|it| kernel(&report, it).loops[0].trips);
        assert_eq!(
            (trips, losses(&report)),
            ([32.0, 3.5, 6.0, 5.0], vec![]),
            "{variant}"
        );
    }
}

#[test]
fn a_program_of_vulkan_1_0_is_counted_and_sees_no_new_function() {
    let mut program = kernels(|kernels| {
        let (instance, device) = (&kernels.gpu.instance, kernels.gpu.device.handle());
        let names = [
            c"vkGetBufferDeviceAddress",
            c"vkGetBufferDeviceAddressKHR",
            c"vkCmdDispatchBase",
        ];
        // SAFETY: the device is live.
        let has =
            names.map(|it| unsafe { instance.get_device_proc_addr(device, it.as_ptr()) }.is_some());
        kernels.floats()[..3].copy_from_slice(&has.map(f32::from));
        let pipeline = kernels.pipeline("", &compile(EARLY_RETURN, &[]));
        kernels.run(|cmd| kernels.dispatch(cmd, pipeline, 1, 10));
    });
    let report = counted(program.variant("bare"));
    assert_eq!(report.sections[0].facts["flops"], 10.0, "{report}");
}

#[test]
fn one_counter_can_pass_32_bits() {
    // The groups that work all add to the same copy of the counters.
    let source = "void main() {
        if ((gl_WorkGroupID.x + 13 * gl_WorkGroupID.y) % 64 != 0) return;
        uint x = I;
        for (uint trip = 0; trip < n; trip++) x ^= trip;
        v[4096 + I % 64] = x == 1 << 30 ? 0 : 1;
    }";
    let program = kernels(|kernels| {
        let pipeline = kernels.pipeline("long", &compile(source, &[]));
        let buffers = [
            kernels.record(Level::PRIMARY, Usage::ONE_TIME_SUBMIT, |cmd| {
                kernels.bind(cmd, pipeline, 64_000);
                // SAFETY: it is recording, with all that the kernel needs.
                unsafe { kernels.gpu.device.cmd_dispatch(cmd, 64, 1100, 1) };
            }),
        ];
        let batch = SubmitInfo::default().command_buffers(&buffers);
        kernels.gpu.submit(&[batch], Default::default());
        // SAFETY: only this thread uses the queue.
        unsafe { kernels.gpu.device.device_wait_idle() }.unwrap();
    });
    let report = program.report(&["--count"]);
    let long = kernel(&report, "long");
    assert_eq!(
        (long.loops[0].trips, long.bytes_stored),
        (64_000.0, 1100 * 256)
    );
}

#[test]
fn replayed_buffers_and_secondaries_are_counted_a_few_times_and_timed_otherwise() {
    let report = counted(&kernels(|kernels| {
        let code = compile(EARLY_RETURN, &[]);
        let [first, second] = [("first", &code), ("second", &compile(PRODUCT, &[]))]
            .map(|(name, code)| kernels.pipeline(name, code));
        let inner = kernels.record(Level::SECONDARY, Usage::empty(), |cmd| {
            kernels.dispatch(cmd, second, 1, 8);
        });
        let outer = kernels.record(Level::PRIMARY, Usage::empty(), |cmd| {
            // SAFETY: it is recording, and the secondary is complete.
            unsafe { kernels.gpu.device.cmd_execute_commands(cmd, &[inner]) };
            kernels.dispatch(cmd, first, 4, 100);
            kernels.dispatch(cmd, first, 4, 200);
        });
        (0..20).for_each(|_| kernels.gpu.run(&[outer]));
    }));
    assert_eq!(work(&report, "first"), [256, 150, 600, 600]);
    assert_eq!(work(&report, "second"), [64, 64 * 17, 64 * 17 * 4, 256]);
    let calls = ["first", "second"]
        .map(|it| kernel(&report, it))
        .map(|it| (it.calls, it.counted_calls));
    assert_eq!(calls, [(40, 4), (20, 2)]);
    let times = [
        report.frame.interval,
        report.frame.gpu,
        report.sections[0].gpu,
    ];
    assert_eq!(
        (report.frames, times.map(|it| it.unwrap().samples)),
        (20, [18; 3])
    );
}

#[test]
fn indirect_dispatches_constants_and_entry_points_have_their_own_counts() {
    let report = counted(&kernels(|kernels| {
        for (name, source) in [("one", VECTORS), ("other", EARLY_RETURN)] {
            let flags = [
                "--source-entrypoint",
                "main",
                "-e",
                name,
                "--target-env",
                "vulkan1.2",
            ];
            fs::write(name, compile(source, &flags)).unwrap();
        }
        let mut link = Command::new("spirv-link");
        assert!(
            link.args(["--target-env", "vulkan1.2", "one", "other", "-o", "both"])
                .status()
                .unwrap()
                .success()
        );
        let both = fs::read("both").unwrap();
        let all = [
            ("once", c"one", 1),
            ("thrice", c"one", 3),
            ("indirect", c"other", 1),
        ];
        let all = all.map(|(name, entry, times)| kernels.specialized(name, (&both, entry), times));
        for groups in [2, 2, 2, 2, 2, 2, 2, 6] {
            kernels.floats()[2 * OUT..][..3].copy_from_slice(&[groups, 1, 1].map(f32::from_bits));
            kernels.run(|cmd| {
                all[..2]
                    .iter()
                    .for_each(|&it| kernels.dispatch(cmd, it, 1, 1));
                kernels.bind(cmd, all[2], 1000);
                // SAFETY: it is recording, and the buffer has the groups there.
                unsafe {
                    (kernels.gpu.device).cmd_dispatch_indirect(cmd, kernels.buffer, 8 * OUT as u64)
                };
            });
        }
    }));
    let flops = ["once", "thrice"].map(|it| work(&report, it)[1]);
    assert_eq!(flops, [64 * 36, 64 * 106]);
    // The first call and the last were counted, and the others get their mean.
    assert_eq!(work(&report, "indirect"), [256, 256, 1024, 1024]);
    assert_eq!(
        ["once", "indirect"].map(|it| kernel(&report, it).varies),
        [false, true]
    );
    assert!(report.to_string().contains("about 256 flops"), "{report}");
}

fn product(kernels: &mut Kernels<'_>) {
    let flag = variant();
    let code = compile(PRODUCT, &Vec::from_iter(flag.split_whitespace().skip(1)));
    let (pipeline, n) = (
        kernels.pipeline("product", &code),
        flag[..2].parse().unwrap(),
    );
    (0..6).for_each(|_| kernels.run(|cmd| kernels.dispatch(cmd, pipeline, 4, n)));
}

#[test]
fn shader_shows_the_source_or_else_the_loops_and_only_count_keeps_source() {
    let mut program = kernels(product);
    let shown = |program: &Program| {
        let text = command(program, &["shader", RECORDING, "product"])
            .exits(0)
            .text;
        Vec::from_iter(
            text.lines()
                .map(|it| Vec::from_iter(it.split_whitespace()).join(" ")),
        )
    };
    for flags in ["16 -g", "16 -gVS"] {
        let report = program.variant(flags).report(&["--count"]);
        let lines = &kernel(&report, "product").lines;
        let hottest = lines.iter().max_by_key(|it| it.instructions).unwrap();
        assert_eq!(
            (&*hottest.file, hottest.line, hottest.flops),
            ("kernel.comp", 7, 256 * 32)
        );
        let sum: u64 = lines.iter().map(|it| it.instructions).sum();
        assert_eq!(sum, kernel(&report, "product").instructions);
        let shown = shown(&program);
        let has = |start, end| {
            shown
                .iter()
                .any(|it| it.starts_with(start) && it.contains(end))
        };
        assert!(has("7 ", "% 97% 94% sum += v["), "{shown:#?}");
        assert!(has("6 ", "% 16 for (uint k"), "{shown:#?}");
        let json = command(&program, &["show", RECORDING, "--json"]).text;
        assert!(json.contains("\"line\": 7") && !json.contains("sum +="));
    }
    program.variant("16").report(&["--count"]);
    let text = shown(&program).join("\n");
    assert!(
        text.contains("loop instructions trips\n%") && text.contains("`-g` for glslang"),
        "{text}"
    );

    assert_eq!(program.variant("16 -g").report(&[]).shaders, []);
    assert!(shown(&program).join("\n").contains("`run --count` has"));
}

#[test]
fn counts_meet_peaks_budgets_and_comparisons() {
    let mut program = kernels(product).with("ASH_PROFILER_PEAKS", "");
    program
        .variant("32")
        .run(&["--count", "-o", "old.ashprof"])
        .exits(0)
        .says("This device peaks at");
    let old = program.load("old.ashprof");
    let (peaks, it) = (old.peaks.unwrap(), kernel(&old, "product"));
    let rate = it.flops as f64 / it.time.unwrap().as_secs_f64();
    assert!((rate / peaks.flops_per_second / it.arithmetic_share.unwrap() - 1.0).abs() < 1e-3);

    let slow_memory = format!("{}=1e18 1 1e18 1", old.device.name.replace(',', "%2C"));
    let mut program = program.with("ASH_PROFILER_PEAKS", &slow_memory);
    let new = program.variant("16").report(&["--count"]);
    assert_eq!(kernel(&new, "product").bound, KernelBound::Memory);
    assert!(
        new.to_string()
            .contains("Memory-bound, above the memory peak"),
        "{new}"
    );

    command(
        &program,
        &["compare", "--old", "old.ashprof", "--new", RECORDING],
    )
    .says("66.6 kB → 33.8 kB loaded (-49.2%)");
    for (file, status) in [("old.ashprof", 1), (RECORDING, 0)] {
        command(
            &program,
            &["check", file, "--budget", "dispatch product:flops<=8448"],
        )
        .exits(status);
    }
}

#[test]
fn a_kernel_that_cannot_be_rewritten_runs_as_it_is_with_the_cause() {
    let report = counted(&kernels(|kernels| {
        let branches = "if (x > n) x = 0;\n".repeat(4100);
        // The driver drops what never runs, and so compiles it quickly.
        let source = format!(
            "layout(constant_id = 0) const uint OFF = 1;
            void main() {{ uint x = I; if (OFF == 0) {{ {branches} }} v[4096 + I] = x; }}"
        );
        let [large, small] = [("large", &*source), ("small", EARLY_RETURN)]
            .map(|(name, source)| kernels.pipeline(name, &compile(source, &[])));
        for _ in 0..3 {
            let label = || {
                kernels.run(|cmd| {
                    [large, small]
                        .iter()
                        .for_each(|&it| kernels.dispatch(cmd, it, 1, 9))
                })
            };
            kernels.gpu.queue_label(c"both", label);
        }
    }));
    assert_eq!(losses(&report), [(LossCause::NotCounted, 3)]);
    assert!(
        report
            .notes
            .contains(&"large is not counted, as it has over 4,096 branches.".into())
    );
    let has_flops = sections(&report.sections)
        .into_iter()
        .map(|it| it.1.facts.contains_key("flops"));
    assert_eq!(Vec::from_iter(has_flops), [false, false, true], "{report}");
}

#[test]
fn a_device_without_addresses_is_timed_and_says_why_it_is_not_counted() {
    let program = program(|| {
        let gpu = Fake::new();
        gpu.run(|cmd| gpu.dispatch(cmd, 100));
    });
    let report = program
        .with("ASH_PROFILER_PEAKS", "none=1")
        .report(&["--count"]);
    assert!(
        report.notes[0].contains("has no buffer device addresses"),
        "{report}"
    );
    assert_eq!(crate::support::times(&report), [100]);
}
