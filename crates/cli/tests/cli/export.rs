//! Traces and tables.

use std::fs;

use ash_profiler_core::model::{CallKind, Record};

use crate::recordings::DEVICE;
use crate::support::{Folder, RENDER_LOOP, ash_profiler, read_json};

#[test]
fn a_table_has_a_row_for_each_call() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        run.single_shot("upload", 7);
        run.frame(|frame| {
            frame.cpu("update", 900, CallKind::Work);
            frame.around("scene", 5, |scene| {
                (0..2).for_each(|_| scene.gpu("a/b", 20))
            });
            frame.lost("picking");
        });
    });
    let out = folder.path("calls.CSV");
    assert_eq!(ash_profiler(&["export", &file, &out]).exits(0), "");
    let expected = r"frame,path,name,depth,thread,queue,cpu_start_ns,cpu_ns,gpu_start_ns,gpu_ns,lost
,upload,upload,1,render,main,0,10000,500000,7000,
0,update,update,1,render,,0,900000,,,
0,scene,scene,1,render,main,900000,30000,500000,45000,
0,scene/a\/b,a/b,2,render,main,910000,10000,500000,20000,
0,scene/a\/b,a/b,2,render,main,920000,10000,520000,20000,
0,picking,picking,1,render,main,930000,10000,,,never_ran
";
    let tagged = expected.replace('\n', &format!(",{DEVICE}\n"));
    let tagged = tagged.replacen(DEVICE, "tag:machine", 1);
    assert_eq!(fs::read_to_string(out).unwrap().replace('"', ""), tagged);
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let guarded = ["=A1", "+1", "-x", "@SUM(A1)", " =A1", "\tx", "'quoted"];
    let plain = ["a;=A1", "a,\"b\"\nc", "水 = 1"];
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        run.frame(|frame| {
            guarded
                .iter()
                .chain(&plain)
                .for_each(|name| frame.gpu(name, 1))
        });
    });
    let out = folder.path("calls.csv");
    ash_profiler(&["export", &file, &out]).exits(0);

    let rows = csv::Reader::from_path(&out)
        .unwrap()
        .into_records()
        .map(Result::unwrap);
    let cells: Vec<_> = rows
        .map(|row| [1, 2].map(|column| row[column].to_owned()))
        .collect();
    let expected = guarded
        .map(|name| format!("'{name}"))
        .into_iter()
        .chain(plain.map(String::from));
    assert_eq!(
        cells,
        Vec::from_iter(expected.map(|name| [name.clone(), name]))
    );
    assert!(fs::read_to_string(out).unwrap().contains(",\"a;=A1\","));
}

#[test]
fn a_trace_has_the_chosen_frames_and_the_events_of_their_time() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        // As in a live run, they come before the frames in which they happened.
        for number in 0..5 {
            let time = (number * 10_000 + 5000) * 1000;
            let name = format!("counter {number}");
            run.write(Record::Counter {
                name,
                time,
                value: 1.0,
            });
        }
        for number in 0..5 {
            run.frame(|frame| frame.gpu(&format!("pass {number}"), 9900));
        }
    });
    let program = ash_profiler::Recording::open(&file)
        .unwrap()
        .info()
        .program
        .clone();
    for name in ["trace.json", "trace.pftrace"] {
        for (flags, expected) in [(&[][..], &[0, 1, 2, 3, 4][..]), (&["--range=2-3"], &[2, 3])] {
            let out = folder.path(name);
            ash_profiler(&[&["export", &file, &out], flags].concat()).exits(0);
            let bytes = fs::read(&out).unwrap();
            // Perfetto's files start with the key of their first packet.
            assert_eq!(bytes[0], if name == "trace.json" { b'[' } else { 0x0a });
            let text = String::from_utf8_lossy(&bytes);
            assert!(text.contains(&program), "{text}");
            for stem in ["pass", "counter"] {
                let found = (0..5).filter(|number| text.contains(&format!("{stem} {number}")));
                assert_eq!(Vec::from_iter(found), expected, "{stem} in {name}");
            }
        }
    }
    let trace = read_json(&folder.path("trace.json"));
    let slices = trace
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["name"] == "pass 2");
    let lengths: Vec<_> = slices.filter_map(|event| event["dur"].as_f64()).collect();
    assert!(
        lengths.contains(&9900.0) && lengths.contains(&10.0),
        "{trace:#}"
    );
}

#[test]
fn an_export_that_cannot_work_says_why_and_spoils_no_file() {
    let folder = Folder::new();
    let file = folder.game();
    ash_profiler(&["export", &file, &folder.path("run.pdf")])
        .refuses(".html, .pftrace, .json or .csv");
    for name in ["no/run.html", "no/run.csv", "no/run.json", "no/run.pftrace"] {
        ash_profiler(&["export", &file, &folder.path(name)]).refuses(name);
    }
    let old = folder.write("old.csv", "kept");
    ash_profiler(&["export", &folder.path("missing"), &old]).refuses("missing");
    ash_profiler(&["export", RENDER_LOOP, &old]).refuses("export it as .html");
    assert_eq!(fs::read_to_string(old).unwrap(), "kept");

    let bytes = fs::read(file).unwrap();
    let misnamed = folder.write("run.json", &bytes);
    ash_profiler(&["export", &misnamed, &folder.path("./run.json")]).refuses("the file being read");
    assert_eq!(fs::read(misnamed).unwrap(), bytes);
}

#[test]
fn facts_reach_every_export() {
    use ash_profiler_core::model::Count;
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        run.frame(|frame| frame.gpu("early", 1));
        run.frame(|frame| {
            frame.around("scene", 5, |scene| {
                (0..2).for_each(|_| scene.gpu("pass", 20))
            });
            for (call, name, count) in [(1, "=tris", 7_001), (2, "=tris", 2_000), (2, "frame", 3)] {
                frame.calls.facts.add(call, name, Count::Own(count));
            }
        });
    });
    let export = |name: &str| {
        ash_profiler(&["export", &file, &folder.path(name)]).exits(0);
        String::from_utf8_lossy(&fs::read(folder.path(name)).unwrap()).into_owned()
    };
    let table = export("calls.csv").replace('"', "");
    let cells = table
        .lines()
        .map(|line| line.splitn(12, ',').last().unwrap())
        .map(|cells| cells.rsplit_once(',').unwrap().0);
    assert_eq!(
        Vec::from_iter(cells),
        ["'=tris,fact:frame", ",", "9001,3", "7001,", "2000,3"]
    );
    assert!(export("trace.json").contains(r#""=tris":9001,"fact:frame":3"#));
    // The field of a whole number, 9,001 as a varint, and the field of the name.
    assert!(export("trace.pftrace").contains("\x18\u{fffd}FR\x05=tris"));
    assert!(export("page.html").contains(r#"["=tris","9.00 k"]"#));

    let saved = ash_profiler(&["show", "--json", &file]).exits(0);
    let shown = ash_profiler(&["show", &folder.write("saved.json", &saved)]).exits(0);
    assert!(
        shown.contains("\n  scene: =tris 9.00 k, frame 3\n"),
        "{shown}"
    );
}

const FORMATS: [&str; 4] = ["html", "csv", "json", "pftrace"];

#[test]
fn an_export_that_fails_keeps_the_old_file_and_leaves_nothing() {
    let folder = Folder::new();
    let file = folder.game();
    let mut bytes = fs::read(&file).unwrap();
    let place = bytes.len() - 20;
    bytes[place] ^= 1;
    let damaged = folder.write("damaged.ashprof", bytes);
    for format in FORMATS {
        let [old, new] = ["old", "new"].map(|name| folder.path(&format!("{name}.{format}")));
        fs::write(&old, "kept").unwrap();
        for out in [&old, &new] {
            ash_profiler(&["export", &file, out, "--range=99999-"]).refuses("has no frames from");
            ash_profiler(&["export", &damaged, out]).refuses("is damaged");
            #[cfg(unix)]
            {
                let mut shell = std::process::Command::new("sh");
                shell.args(["-c", "ulimit -f 1; \"$@\"", "sh", crate::support::BINARY]);
                crate::support::output_of(shell.args(["export", &file, out]))
                    .refuses(&format!("cannot write {out:?}: File too large"));
            }
        }
        assert_eq!(fs::read_to_string(old).unwrap(), "kept");
    }
    let files = fs::read_dir(folder.path("")).unwrap().count();
    assert_eq!(files, 2 + FORMATS.len());
}

#[test]
fn an_export_replaces_an_export_but_nothing_that_was_measured() {
    let folder = Folder::new();
    let file = folder.game();
    let (recording, report) = (fs::read(&file).unwrap(), fs::read(RENDER_LOOP).unwrap());
    let marked = ["\u{feff}\n".as_bytes(), &report].concat();
    for format in FORMATS {
        let name = format!("out.{format}");
        for (contents, message) in [
            (&recording, "is a recording"),
            (&report, "holds a saved report"),
            (&marked, "holds a saved report"),
        ] {
            let out = folder.write(&name, contents);
            ash_profiler(&["export", &file, &out]).refuses(message);
            assert_eq!(&fs::read(&out).unwrap(), contents);
            fs::remove_file(out).unwrap();
        }
        let out = folder.path(&name);
        fs::hard_link(&file, &out).unwrap();
        ash_profiler(&["export", &file, &out]).refuses("the file being read");
        fs::remove_file(&out).unwrap();
        (0..2).for_each(|_| drop(ash_profiler(&["export", &file, &out]).exits(0)));
    }
    assert_eq!(fs::read(file).unwrap(), recording);
}

#[test]
#[cfg(unix)]
fn an_export_goes_through_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let file = folder.game();
    let (real, link) = (folder.write("real", "old"), folder.path("link.csv"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o604)).unwrap();
    symlink("real", &link).unwrap();
    ash_profiler(&["export", &file, &link]).exits(0);
    let mode = fs::metadata(&real).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o604);

    let stream = folder.path("stream.csv");
    symlink("/dev/stdout", &stream).unwrap();
    let printed = ash_profiler(&["export", &file, &stream]).exits(0);
    assert!(printed.contains("gpu_ns"));
    assert_eq!(printed, fs::read_to_string(real).unwrap());
}

#[cfg(unix)]
#[test]
fn an_export_that_is_interrupted_leaves_nothing_behind() {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    let (recording, out) = (fs::read(Folder::new().game()).unwrap(), Folder::new());
    let mut export = Command::new(crate::support::BINARY);
    let export = export.args(["export", "/dev/stdin", &out.path("run.json")]);
    let mut export = export.stdin(Stdio::piped()).spawn().unwrap();
    // Without its last byte and with the pipe open, it waits for more.
    let mut pipe = export.stdin.take().unwrap();
    pipe.write_all(&recording[..recording.len() - 1]).unwrap();
    let files = || fs::read_dir(out.path("")).unwrap().flatten();
    while !files().any(|it| it.metadata().is_ok_and(|it| it.len() > 0)) {
        assert!(export.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let process = rustix::process::Pid::from_child(&export);
    rustix::process::kill_process(process, rustix::process::Signal::TERM).unwrap();
    assert_eq!(export.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(files().count(), 0);
}
