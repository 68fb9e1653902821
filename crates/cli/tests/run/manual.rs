//! The manual's shell blocks that use the command, run as they are written.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ash::vk;

use crate::real::{Gpu, Scene};
use crate::support::{BINARY, Display, Ended, Program, RECORDING, program};

/// Runs before each block. A failed budget or comparison is a result, so only that status passes.
/// The library's own tests run the lines that start with `cargo`.
const PRELUDE: &str = r#"set -eo pipefail
cargo() { :; }
sudo() { :; }
xvfb-run() { "${@:2}"; }
GITHUB_STEP_SUMMARY=summary.md
ash-profiler() { timeout 300 "$BINARY" "$@" || [[ $? == 1 ]]; }
"#;

/// What stands in for every program of the reader's: it has the sections that the manual names.
fn game() {
    let gpu = Gpu::new();
    let scene = Scene::new(&gpu);
    let cmd = scene.primary().label("scene");
    let cmd = cmd.label("shadows").dispatch(1).end_label();
    let cmd = cmd.label("main view").dispatch(1).end_label().end_label();
    let cmd = cmd.label("bloom").dispatch(1).end_label().finish();
    (0..1_000).for_each(|_| gpu.run(&[cmd]));
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs")).unwrap();
    let docs = docs.map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.chain([root.join("README.md")]).collect()
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap())
}

/// The block's commands, if any of them is ours.
fn script(language: &str, block: &str) -> Option<String> {
    let script = match language {
        "sh" => block.to_owned(),
        "console" => {
            let joined = block.replace("\\\n", "");
            Vec::from_iter(joined.lines().filter_map(|line| line.strip_prefix("$ "))).join("\n")
        }
        "yaml" => block.replace("- run: ", ""),
        _ => return None,
    };
    script.contains("ash-profiler ").then_some(script)
}

/// Makes each program that the script starts from `./`, and each recording that it names.
fn add_stand_ins(game: &Program, folder: &Path, script: &str) {
    let command = game.alone();
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = shlex::try_join(words.map(|word| word.to_str().unwrap())).unwrap();
    for word in script.split([' ', '\n', '\'', '"']) {
        if word.ends_with(".ashprof") && !word.contains('$') {
            for number in ["1", "2", "3"] {
                let path = folder.join(word.replace('*', number));
                if !path.exists() {
                    fs::create_dir_all(path.parent().unwrap()).unwrap();
                    fs::copy(game.path(RECORDING), path).unwrap();
                }
            }
        } else if word.starts_with("./") {
            let path = folder.join(word);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, format!("#!/bin/sh\nexec {line}\n")).unwrap();
            fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        }
    }
}

#[test]
fn every_block_that_uses_the_command_runs() {
    let game = program(game);
    let display = Display::start();
    let game = game.with("DISPLAY", &display.name).with("BINARY", BINARY);
    game.run(&[]).exits(0);

    let mut scripts = 0;
    for page in pages() {
        let folder = game.path(page.file_name().unwrap().to_str().unwrap());
        fs::create_dir(&folder).unwrap();
        for (language, block) in blocks(&fs::read_to_string(&page).unwrap()) {
            if language == "toml" {
                fs::write(folder.join("budgets.toml"), block).unwrap();
            }
            let Some(script) = script(language, block) else {
                continue;
            };
            println!("{}:\n{script}", page.display());
            add_stand_ins(&game, &folder, &script);
            let mut bash = game.command("bash");
            bash.current_dir(&folder).env("HOME", &folder);
            let ended = Ended::of(bash.arg("-c").arg(PRELUDE.to_owned() + &script)).exits(0);
            let misses = |text: &str| text.matches("no such section").count();
            assert_eq!(misses(&ended.text), misses(block), "{}", ended.text);
            scripts += 1;
        }
    }
    assert!(scripts >= 10, "only {scripts} blocks were found");
}

#[test]
fn the_labels_of_the_block_in_c_become_rows() {
    let program = program(|| {
        type Record = unsafe extern "C" fn(vk::Instance, vk::CommandBuffer);
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let cmd = scene.primary().dispatch(1);
        // SAFETY: the library is the manual's, whose function has this type. The buffer is recording.
        unsafe {
            let library = libloading::Library::new("./labels.so").unwrap();
            let record = library.get::<Record>(b"record_shadows").unwrap();
            record(gpu.instance.handle(), cmd.raw);
        }
        gpu.run(&[cmd.finish()]);
    });
    let text = String::from_iter(pages().iter().map(|it| fs::read_to_string(it).unwrap()));
    let (_, source) = blocks(&text)
        .find(|(language, _)| *language == "c")
        .unwrap();
    fs::write(program.path("labels.c"), source).unwrap();
    for (compiler, output) in [("c++", "unused.so"), ("cc", "labels.so")] {
        let flags = [
            "-Wall", "-Werror", "-shared", "-fPIC", "labels.c", "-lvulkan", "-o", output,
        ];
        Ended::of(program.command(compiler).args(flags)).exits(0);
    }
    assert!(program.report(&[]).section(&["shadows"]).is_some());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|it| it.split(')').next());
        for link in links.filter(|it| !it.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            assert!(target.exists(), "{link} in {page:?}");
            let text = fs::read_to_string(target).unwrap_or_default();
            let mut headings = text.lines().filter(|it| it.starts_with('#'));
            let is_found = heading.is_empty() || headings.any(|it| anchor(it) == heading);
            assert!(is_found, "{link} in {page:?}");
        }
    }
}
