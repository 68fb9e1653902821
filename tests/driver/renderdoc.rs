//! A real RenderDoc capture, whose markers must be the section tree.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, ptr};

use ash::vk;
use ash_profiler::Profiler;
use renderdoc::{RenderDoc, V110};

use crate::labels;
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
    assert_markers("in_renderdoc_the_markers", &TREE, one_frame);
}

#[test]
#[ignore = "needs RenderDoc"]
fn in_renderdoc_a_continued_section_still_holds_its_children() {
    let tree = ["both", "both/in a", "both/in b", "next frame"];
    assert_markers(
        "in_renderdoc_a_continued",
        &tree,
        |gpu, profiler, work, start| {
            start();
            labels::frame_with_a_continued_section(gpu, profiler, work);
            // SAFETY: `cmd` is recording until after the guard drops.
            run_frames(gpu, profiler, 1, |cmd, _| unsafe {
                profiler.scope(cmd, "next frame", || work.record(cmd, 1));
            });
        },
    );
}

#[test]
#[ignore = "needs RenderDoc"]
fn in_renderdoc_the_frame_in_which_a_stale_guard_drops_has_its_tree() {
    let tree = ["scene", "scene/shadows"];
    assert_markers(
        "in_renderdoc_the_frame_in",
        &tree,
        |gpu, profiler, work, start| {
            labels::frames_with_a_stale_guard(gpu, profiler, work, start);
        },
    );
}

/// Records frames, and calls its last argument where the capture is to start.
type Frames = fn(&Arc<Gpu>, &Profiler, &Workload, &mut dyn FnMut());

/// `test` is the start of the calling test's name.
fn assert_markers(test: &str, tree: &[&str], frames: Frames) {
    if let Some(folder) = env::var_os(FOLDER) {
        return capture(folder.as_ref(), frames);
    }
    let folder = tempfile::tempdir().unwrap();
    succeed(
        Command::new(env::current_exe().unwrap())
            .args(["--ignored", test])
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
    let mut paths = marker_paths(&fs::read_to_string(xml).unwrap());
    // Only a driver that would crash on it goes without this one.
    paths.retain(|path| path != "after");
    assert_eq!(paths, tree);
}

fn succeed(command: &mut Command) {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
}

fn capture(folder: &Path, frames: Frames) {
    let instance = Instance::new(vk::API_VERSION_1_1, &[], Default::default()).unwrap();
    let gpu = Gpu::new(&instance, Default::default()).unwrap();
    let mut renderdoc = RenderDoc::<V110>::new().expect("RenderDoc's layer is loaded");
    renderdoc.set_log_file_path_template(folder.join("frame"));
    // SAFETY: the builder's flags are the device's own, and the device outlives `destroy`.
    let profiler = unsafe { gpu.profiler_builder().build() }.unwrap();
    let work = Workload::new(&gpu, &profiler).unwrap();

    let mut start = || renderdoc.start_frame_capture(ptr::null(), ptr::null());
    frames(&gpu, &profiler, &work, &mut start);
    renderdoc.end_frame_capture(ptr::null(), ptr::null());

    // SAFETY: the frames have waited for their buffers.
    unsafe { profiler.destroy() };
}

fn one_frame(gpu: &Arc<Gpu>, profiler: &Profiler, work: &Workload, start: &mut dyn FnMut()) {
    start();
    // SAFETY: `cmd` is recording until after the guards drop.
    run_frames(gpu, profiler, 1, |cmd, _| unsafe {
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
    profiler.flush();
    assert_eq!(
        gpu_samples(&profiler.report().sections),
        TREE.map(|path| (path.to_owned(), 1))
    );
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
