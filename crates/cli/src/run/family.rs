//! The processes that a program has started, wherever they have gone.
//!
//! A process can leave its parent, its group and its session. But to record it must keep the
//! variable that names the run's folder, so that is how we know it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate};
use sysinfo::{System, UpdateKind};

use super::recordings::{Folder, Written, recordings_in, writer_of};
use crate::terminal::printable;

/// Looking at every process takes a few milliseconds, which the program might miss.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);
/// Processes that sleep this long are taken for helpers that will never end, such as a daemon.
const PATIENCE: Duration = Duration::from_secs(10);
/// Less CPU time than this in that time is sleep.
const STIRRING: Duration = Duration::from_millis(200);
const MAX_NAMED: usize = 3;

pub struct Family {
    folder: PathBuf,
    system: System,
    members: Vec<Member>,
    searched: Instant,
    /// Since when the same members have slept, and the CPU time that they had then.
    asleep: (Instant, Duration),
}

pub struct Member {
    pub id: u32,
    /// It has a recording in the folder.
    pub records: bool,
    name: OsString,
    /// It tells this process from a later one with its id.
    started: u64,
    cpu_time: Duration,
}

impl Family {
    pub fn new(folder: &Folder) -> Self {
        keep_file_limit();
        Self {
            folder: folder.path().to_owned(),
            system: System::new(),
            members: Vec::new(),
            searched: Instant::now(),
            asleep: (Instant::now(), Duration::ZERO),
        }
    }

    /// Those that live. It is cheap to ask often, and a new one may be noticed a second late.
    pub fn members(&mut self) -> &[Member] {
        let ids = Vec::from_iter(self.members.iter().map(|it| Pid::from_u32(it.id)));
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        (self.system).refresh_processes_specifics(ProcessesToUpdate::Some(&ids), true, nothing);
        let lives = |id: &Pid| self.system.process(*id).is_some_and(is_alive);
        if ids.is_empty() || !ids.iter().all(lives) || self.searched.elapsed() > SEARCH_INTERVAL {
            self.search();
        }
        &self.members
    }

    /// Those that live at this moment.
    pub fn search(&mut self) -> &[Member] {
        // One that forks and ends, or starts another program, can slip through a single search.
        let mut found = self.find();
        for _ in 0..3 {
            if found.is_empty() {
                std::thread::sleep(Duration::from_millis(2));
                found = self.find();
            }
        }
        let cpu_time = found.iter().map(|it| it.cpu_time).sum();
        let are_same = (found.iter().map(|it| it.id)).eq(self.members.iter().map(|it| it.id));
        if !are_same || cpu_time > self.asleep.1 + STIRRING {
            self.asleep = (Instant::now(), cpu_time);
        }
        (self.members, self.searched) = (found, Instant::now());
        &self.members
    }

    /// Whether all that are left have slept for long, with no recording unfinished.
    pub fn has_settled(&mut self, recordings: &[Written]) -> bool {
        if self.asleep.0.elapsed() < PATIENCE {
            return false;
        }
        self.asleep.0 = Instant::now();
        !self.is_recording(recordings)
    }

    /// Whether a member has a recording that it has not finished.
    pub fn is_recording(&self, recordings: &[Written]) -> bool {
        let lives = |id| self.members.iter().any(|it| it.id == id);
        let mut unfinished = recordings.iter().filter(|it| !it.is_whole);
        unfinished.any(|it| writer_of(&it.path).is_some_and(|(_, id)| lives(id)))
    }

    /// The members that were last seen, for a message.
    pub fn names(&self) -> Option<String> {
        let name = |it: &Member| {
            let name = printable(&it.name.to_string_lossy());
            format!("{name} (process {})", it.id)
        };
        let names = Vec::from_iter(self.members.iter().take(MAX_NAMED).map(name)).join(", ");
        match self.members.len() {
            0 => None,
            1..=MAX_NAMED => Some(names),
            all => Some(format!("{names} and {} more", all - MAX_NAMED)),
        }
    }

    pub fn kill(&mut self, is_chosen: impl Fn(&Member) -> bool) {
        self.members();
        for member in self.members.iter().filter(|it| is_chosen(it)) {
            (self.system.process(Pid::from_u32(member.id))).map(Process::kill);
        }
    }

    /// Those that record come first.
    fn find(&mut self) -> Vec<Member> {
        let details = ProcessRefreshKind::nothing().without_tasks().with_cpu();
        let details = (details.with_environ(UpdateKind::Always)).with_exe(UpdateKind::Always);
        // A new one, as it would keep a process's name past an `exec`.
        self.system = System::new();
        (self.system).refresh_processes_specifics(ProcessesToUpdate::All, true, details);

        let mut variable = OsString::from("ASH_PROFILER_FOLDER=");
        variable.push(&self.folder);
        let recordings = Vec::from_iter(recordings_in(&self.folder));
        let writers: HashSet<_> = recordings.iter().filter_map(|it| writer_of(it)).collect();
        // A process that sets its title may write over its variables.
        let is_writer = |process: &Process| {
            let program = process.exe().and_then(|it| it.file_stem()?.to_str());
            program.is_some_and(|program| writers.contains(&(program, process.pid().as_u32())))
        };
        let is_known = |process: &Process| {
            let identity = (process.pid().as_u32(), process.start_time());
            self.members
                .iter()
                .any(|it| (it.id, it.started) == identity)
        };
        let processes = self.system.processes().values().filter(|it| is_alive(it));
        let members = processes
            .filter(|it| it.environ().contains(&variable) || is_known(it) || is_writer(it));
        let mut members = Vec::from_iter(members.map(|process| Member {
            id: process.pid().as_u32(),
            records: writers.iter().any(|it| it.1 == process.pid().as_u32()),
            name: process.name().to_owned(),
            started: process.start_time(),
            cpu_time: Duration::from_millis(process.accumulated_cpu_time()),
        }));
        members.sort_by_key(|it| (!it.records, it.id));
        members
    }
}

fn is_alive(process: &Process) -> bool {
    ![ProcessStatus::Zombie, ProcessStatus::Dead].contains(&process.status())
}

/// `sysinfo` raises our limit on open files when it is first used, and programs would inherit that.
fn keep_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        sysinfo::set_open_files_limit(0);
        _ = setrlimit(Resource::Nofile, limit);
    }
}
