//! A real RenderDoc capture, whose markers must be the section tree.

use std::path::Path;
use std::process::Command;
use std::{env, fs, ptr};

use ash::vk;
use renderdoc::{RenderDoc, V110};

use crate::support::{gpu_samples, run_frames};
use crate::vulkan::{Gpu, Instance, Workload};

/// RenderDoc is switched on through the environment, so the test runs itself again with this set.
const FOLDER: &str = "ASH_PROFILER_CAPTURE_FOLDER";

const TREE: [&str; 6] = [
    "scene",
    "scene/shadows",
    "scene/shadows/cascade 0",
    "scene/shadows/cascade 1",
    "scene/光",
    "post",
];

#[test]
#[ignore = "needs RenderDoc"]
fn in_renderdoc_the_markers_match_the_section_tree() {
    if let Some(folder) = env::var_os(FOLDER) {
        return capture_a_frame(folder.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    succeed(
        Command::new(env::current_exe().unwrap())
            .args(["--ignored", "in_renderdoc_the_markers"])
            .env("ENABLE_VULKAN_RENDERDOC_CAPTURE", "1")
            .env(FOLDER, folder.path()),
    );
    let capture = fs::read_dir(&folder)
        .unwrap()
        .next()
        .expect("a capture")
        .unwrap()
        .path();
    let xml = folder.path().join("capture.xml");
    succeed(
        Command::new("renderdoccmd")
            .args(["convert", "-c", "xml", "-f"])
            .arg(capture)
            .arg("-o")
            .arg(&xml),
    );
    assert_eq!(marker_paths(&fs::read_to_string(xml).unwrap()), TREE);
}

fn succeed(command: &mut Command) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
}

fn capture_a_frame(folder: &Path) {
    let instance = Instance::new(vk::API_VERSION_1_1, &[], Default::default()).unwrap();
    let gpu = Gpu::new(&instance, Default::default()).unwrap();
    let mut renderdoc = RenderDoc::<V110>::new().expect("RenderDoc's layer is loaded");
    renderdoc.set_log_file_path_template(folder.join("frame"));
    // SAFETY: the builder's flags are the device's own, and the device outlives `destroy`.
    let profiler = unsafe { gpu.profiler_builder().build() }.unwrap();
    let work = Workload::new(&gpu, &profiler).unwrap();

    renderdoc.start_frame_capture(ptr::null(), ptr::null());
    // SAFETY: `cmd` is recording until after the guards drop.
    run_frames(&gpu, &profiler, 1, |cmd, _| unsafe {
        profiler.scope(cmd, "scene", || {
            let shadows = profiler.section(cmd, "shadows");
            for cascade in 0..2 {
                profiler.scope(cmd, &format!("cascade {cascade}"), || work.record(cmd, 1));
            }
            shadows.end();
            profiler.scope(cmd, "光", || work.record(cmd, 1));
        });
        profiler.scope(cmd, "post", || work.record(cmd, 1));
    });
    renderdoc.end_frame_capture(ptr::null(), ptr::null());

    profiler.flush();
    assert_eq!(
        gpu_samples(&profiler.report().sections),
        TREE.map(|path| (path.to_owned(), 1))
    );
    // SAFETY: `run_frames` has waited for its buffers.
    unsafe { profiler.destroy() };
}

/// The path of each label, from the XML's one element a line.
fn marker_paths(xml: &str) -> Vec<String> {
    let (mut open, mut paths) = (Vec::new(), Vec::new());
    for line in xml.lines() {
        if line.contains(r#"name="pLabelName""#) {
            open.push(line.split(['>', '<']).nth(2).unwrap());
            paths.push(open.join("/"));
        } else if line.contains(r#"name="vkCmdEndDebugUtilsLabelEXT""#) {
            open.pop().expect("a label ends that never began");
        }
    }
    assert_eq!(open, [""; 0], "labels that never end");
    paths
}
