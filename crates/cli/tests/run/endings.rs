//! Programs that take the layer's ground away: its loader, its descriptors or its device.

use std::time::Duration;
use std::{fs, thread};

use crate::fake::Fake;
use crate::real::{Gpu, Scene, Setup};
use crate::support::{assert_tree, program, variant};

fn steps(gpu: &Gpu, count: u32) {
    let scene = Scene::new(gpu);
    let cmd = scene.primary().dispatch(1).finish();
    (0..count).for_each(|_| gpu.run(&[cmd]));
}

#[test]
fn the_loader_may_be_closed_while_the_device_lives() {
    let program = program(|| {
        let layers = &[];
        let gpu = std::mem::ManuallyDrop::new(Gpu::with(Setup {
            layers,
            ..Setup::default()
        }));
        steps(&gpu, 3);
        // SAFETY: this is the loader's only handle, and the program makes no call after it.
        drop(unsafe { std::ptr::read(&gpu.entry) });
        thread::sleep(Duration::from_millis(300));
    });
    assert_tree(&program.report(&[]), 3, &["dispatch work"], &[]);
}

#[test]
fn a_program_may_close_all_descriptors_and_open_its_own_files() {
    let program = program(|| {
        let gpu = Fake::new();
        let step = || {
            gpu.run(|cmd| gpu.dispatch(cmd, 1000));
            thread::sleep(Duration::from_millis(20));
        };
        (0..10).for_each(|_| step());
        // SAFETY: nothing of the program's owns a descriptor above these.
        (3..1024).for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
        let own = (0..16).map(|number| fs::File::create(format!("own {number}")).unwrap());
        let _own = Vec::from_iter(own);
        (0..10).for_each(|_| step());
    });
    assert_tree(&program.report(&[]), 20, &["dispatch"], &[]);
    for number in 0..16 {
        let own = fs::read(program.path(&format!("own {number}"))).unwrap();
        assert_eq!(own, b"");
    }
}

#[test]
fn one_thread_may_destroy_the_device_while_another_exits() {
    let mut program = program(|| {
        let (has_worked, worked) = std::sync::mpsc::channel();
        thread::spawn(move || {
            let gpu = Fake::new();
            (0..200).for_each(|_| gpu.run(|cmd| gpu.dispatch(cmd, 1000)));
            has_worked.send(()).unwrap();
        });
        worked.recv().unwrap();
        thread::sleep(Duration::from_micros(variant().parse().unwrap()));
    });
    for micros in [0, 20, 50, 100, 200, 500, 1000, 3000] {
        let report = program.variant(&micros.to_string()).report(&[]);
        assert_tree(&report, 200, &["dispatch"], &[]);
    }
}
